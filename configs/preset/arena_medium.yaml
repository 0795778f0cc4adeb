# DeepCodeCraft's arena_medium preset.
steps: 50e6
algo:
  name: ppo
  minibatch: 1024
  accumulate: {step: [[0, 1], [15e6, 2], [30e6, 4]]}
  weight_decay: 0.0001
  gamma: 0.997
  entropy_coef: {step: [[0, 0.002], [15e6, 0.0005], [30e6, 0]]}
  entropy_slots: 4
  network: {allies: 5, enemies: 5, minerals: 5, polar_map: true}
env:
  name: arena_medium
  hardness: 0
  symmetry: 1
  actions: {controlled: 4, harvest: false}
  observation: {allies: 10, enemies: 10, minerals: 10, tiles: 10}
eval:
  every: 5e6
  batch: 256
  episodes: 256
  env: {randomize: false, hardness: 10, symmetry: 1}
checkpoint: {every: 5e6, keep: 100}

# DeepCodeCraft's micro_practice preset.
steps: 40e6
algo:
  name: ppo
  minibatch: 1024
  accumulate: 2
  weight_decay: 0.0001
  gamma: 0.997
  entropy_coef: 0.001
  entropy_slots: 8
  network: {allies: 7, enemies: 7, minerals: 5, polar_map: true}
env:
  name: micro_practice
  symmetry: {linear: [[0, 0], [50e6, 1]]}
  actions: {controlled: 8, harvest: false}
  observation: {allies: 10, enemies: 10, minerals: 10, tiles: 10}
eval:
  every: 1e6
  batch: 128
  episodes: 128
  paired: true
  env: {randomize: false, symmetry: 0}
checkpoint: {every: 10e6, keep: 100}

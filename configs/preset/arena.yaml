# DeepCodeCraft's arena preset.
steps: 25e6
algo:
  name: ppo
  minibatch: 1024
  accumulate: 2
  weight_decay: 0.0001
  gamma: 0.997
  entropy_coef: 0.001
  entropy_slots: 6
  network: {allies: 5, enemies: 5, minerals: 5, polar_map: true}
env:
  name: arena
  hardness: 4
  symmetry: 1
  actions: {controlled: 6, harvest: false}
  observation: {allies: 10, enemies: 10, minerals: 10, tiles: 10}
eval:
  every: 5e5
  batch: 128
  episodes: 128
  env: {randomize: false, hardness: 10, symmetry: 1}
checkpoint: {every: 5e6, keep: 100}

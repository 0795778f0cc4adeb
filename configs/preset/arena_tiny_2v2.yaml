# DeepCodeCraft's arena_tiny_2v2 preset.
steps: 25e6
algo:
  name: ppo
  weight_decay: 0.0001
  entropy_coef: 0.001
  entropy_slots: 2
  network: {allies: 2, enemies: 2, minerals: 1, polar_map: true}
env:
  name: arena_tiny_2v2
  actions: {controlled: 2, harvest: false}
  observation: {allies: 2, enemies: 2, minerals: 1, tiles: 10}
eval:
  every: 1e5
  batch: 128
  episodes: 128
  paired: true
  env: {randomize: false}
checkpoint: {every: 1e6, keep: 100}

# DeepCodeCraft's arena_medium_large_ms preset.
steps: 50e6
algo:
  name: ppo
  minibatch: 1024
  accumulate: {step: [[0, 1], [20e6, 2], [35e6, 4], [45e6, 8]]}
  weight_decay: 0.0001
  gamma: 0.999
  value_coef: 0.5
  entropy_coef: {step: [[0, 0.01], [15e6, 0.003], [40e6, 0.001]]}
  entropy_slots: 7
  network: {allies: 7, enemies: 7, minerals: 5, polar_map: true}
env:
  name: arena_medium_large_ms
  hardness: 1
  symmetry: 1
  actions: {controlled: 7, harvest: false}
  observation: {allies: 15, enemies: 15, minerals: 10, tiles: 10, damage_rule: true}
  reward: {win_bonus: 2}
  random_rules:
    damage_scale: {linear: [[0, 4], [50e6, 1], [150e6, 0]]}
eval:
  every: 5e6
  batch: 128
  episodes: 128
  env: {randomize: false, hardness: 10, symmetry: 1, random_rules: null, reward: {win_bonus: 0}}
checkpoint: {every: 5e6, keep: 100}

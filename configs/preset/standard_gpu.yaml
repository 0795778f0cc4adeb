# `preset=standard` for a GPU: 16 times the games, updates of the same size in one piece, and bfloat16.
# No GPU has run it yet.
steps: 125e6
algo:
  name: ppo
  games: 1024
  rollout_steps: 128
  minibatch: 16384
  lr: {cosine: [0.0005, 5e-5]}
  weight_decay: 0.0001
  gamma: 0.999
  entropy_coef: {linear: [[0, 0.2], [15e6, 0.1], [60e6, 0]]}
  entropy_slots: 15
  network: {allies: 15, enemies: 15, minerals: 5, tiles: 5, precision: bfloat16}
env:
  name: standard
  hardness: {linear: [[0, 0], [1e6, 0], [51e6, 150]]}
  symmetry: {linear: [[0, 0], [50e6, 1]]}
  actions: {controlled: 15, harvest: true}
  observation:
    allies: 15
    enemies: 15
    minerals: 5
    tiles: 5
    last_seen: true
    mineral_claims: true
    wall_distances: true
    damage_rule: true
    cost_rules: true
  reward: {win_bonus: 2}
  random_rules:
    damage_scale: {linear: [[0, 4], [50e6, 0]]}
    adapt_costs:
      variety: {linear: [[0, 0.8], [60e6, 0.5], [120e6, 0.4], [140e6, 0.3]]}
eval:
  every: 25e6
  batch: 256
  episodes: 256
  opponents: [destroyer, replicator]
  env: {randomize: false, hardness: 5, symmetry: 1, random_rules: null, reward: {win_bonus: 0}}
checkpoint: {every: 5e6, keep: 100, at: [1e6, 2.5e6]}

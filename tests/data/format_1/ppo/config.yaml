format_version: 1
seed: 0
seeds: 2
steps: 320
devices: 1
log:
  every: 192
  tensorboard: false
  wandb: false
  wandb_project: jaxmarl
eval:
  every: 256
  episodes: 8
  batch: 4
  opponents: [random]
checkpoint:
  every: 256
  keep: 1
  at: []
stop:
  seconds: null
  target: null
  metric: score
algo:
  name: ppo
  optimizer: adam
  lr:
    linear: [[0.0, 0.003], [640.0, 0.001]]
  momentum: 0.9
  max_grad_norm: 1.0
  games: 4
  rollout_steps: 8
  epochs: 1
  minibatch: 32
  accumulate: 1
  gamma: 0.997
  gae_lambda: 0.95
  reward_scale: 5.0
  normalize_advantages: true
  clip: 0.2
  clip_value: true
  value_coef: 1.0
  entropy_coef: 0.1
  network:
    agent_width: 8
    item_width: 8
    hidden_ratio: 2
    heads: 2
    item_residual: false
    allies: 2
    enemies: 3
    minerals: 2
    privileged: true
env:
  name: arena
  game: codecraft
  opponent: null
  levels:
  - width: 500
    height: 500
    clusters: [[1, 50]]
  hardness: 3
  randomize: true
  symmetry: 1.0
  starting_drone: 1s2m1c1p
  starting_resources: 7
  builds: [1s1c, 2m, 1m1p]
  max_ticks: 120
  rules:
    storage_cost: 1.0
    battery_cost: 1.0
    constructor_cost: 1.0
    engine_cost: 1.0
    shield_cost: 1.0
    size_cost: [1.0, 1.0, 1.0, 1.0]
    mothership_damage: 1.5
  reward:
    material: 1.0
    win_bonus: 0.0
    loss_penalty: 0.0
  max_drones: 2
  max_missiles: 2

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
  every: 500000
  episodes: 0
  batch: 64
  opponents: [random, replicator]
  env: null
  paired: false
checkpoint:
  every: 1000000
  keep: 1
  at: []
stop:
  seconds: null
  target: null
  metric: null
  solved: false
  episodes: null
algo:
  name: ppo
  hidden: 64
  layers: 2
  recurrent: false
  share_parameters: true
  orthogonal: false
  optimizer: adam
  lr: 0.001
  momentum: 0.9
  optimizer_eps: null
  max_grad_norm: 1.0
  games: 4
  rollout_steps: 8
  epochs: 1
  minibatch: 32
  accumulate: 1
  shuffle: true
  weight_decay: 0.0
  warmup: 0
  layer_rate_ratio: 1.0
  gamma: 0.997
  gae_lambda: 0.95
  reward_scale: 5.0
  normalize_rewards: true
  reward_decay: 0.97
  normalize_advantages: true
  split_advantage: false
  clip: 0.2
  clip_policy: true
  clip_value: true
  value_coef: 1.0
  entropy_coef: 0.1
  entropy_slots: null
  central_critic: false
  separate_teams: null
  initial_std: 0.5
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
    tiles: 1
    constants: 0
    shared_block: false
    rotate: true
    absolute_positions: false
    polar_map:
      rings: 2
      rays: 2
      ring_width: 60.0
      offsets: false
      convolution: false
      kernel: 3
    item_attention: 0
    dropout: 0.0
    norm: layer
    precision: float32
    zero_value: true
    small_policy: false
  league:
    mirror: 1.0
    pool: 1.0
    scripts:
      replicator: 1.0
      destroyer: 1.0
    size: 2
    every: 100
    focus: 2.0
    memory: 50
    at_once: 2
env:
  name: arena
  game: codecraft
  opponent: null
  levels:
  - width: 500
    height: 500
    clusters: [[1, 50]]
    crystals: []
    drones: []
    margin: 50
  hardness: 3.0
  randomize: true
  growing: false
  hardness_control:
    gain: 0.001
    after: 0
    most: 150.0
  symmetry: 1.0
  micro_games: 0.0
  starting_drone: 1s2m1c1p
  starting_resources: 7
  resource_spread: 0
  starting_offset: 0
  small_start: 0.0
  max_ticks: 120
  max_drones: 2
  solo: false
  builds: [1s1c, 2m, 1m1p]
  retire_builds: false
  rules:
    storage_cost: 1.0
    battery_cost: 1.0
    constructor_cost: 1.0
    engine_cost: 1.0
    shield_cost: 1.0
    size_cost: [1.0, 1.0, 1.0, 1.0]
    mothership_damage: 1.0
  random_rules:
    share: 1.0
    amount: 1.0
    damage_scale: 4.0
    cost_target: 1.0
    cost_spread: 0.0
    adapt_costs:
      variety: 0.8
  reward:
    material: 1.0
    win_bonus: 0.0
    loss_penalty: 0.0
    max_own_score: null
    max_enemy_score: null
    attack: 1.0
    protect: 0.0
    variety: 0.0
    own_score: 0.0
    enemy_score: 0.0
    origin_distance: 0.0
    crystal_nearness: 0.0
    step_penalty: 0.0
  actions:
    controlled: 1
    delay: 1
    masks: true
    harvest: true
    lock: true
    harvesting: optional
  observation:
    allies: null
    enemies: null
    minerals: null
    tiles: 1
    map_size: true
    clock: true
    damage_rule: false
    cost_rules: false
    visibility: true
    last_seen: true
    wall_distances: false
    mineral_claims: true
  max_missiles: 2

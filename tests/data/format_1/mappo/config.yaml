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
  opponents: [script]
checkpoint:
  every: 256
  keep: 1
  at: []
stop:
  seconds: null
  target: null
  metric: null
algo:
  name: mappo
  hidden: 8
  layers: 1
  recurrent: true
  share_parameters: true
  orthogonal: false
  optimizer: adam
  lr:
    linear: [[0.0, 0.003], [640.0, 0.001]]
  momentum: 0.9
  optimizer_eps: null
  max_grad_norm: 0.5
  games: 4
  rollout_steps: 8
  epochs: 2
  minibatch: 64
  accumulate: 1
  gamma: 0.99
  gae_lambda: 0.95
  reward_scale: 1.0
  normalize_advantages: true
  clip: 0.2
  clip_value: true
  value_coef: 0.5
  entropy_coef:
    linear: [[0.0, 0.1], [640.0, 0.0]]
  central_critic: true
  network:
    agent_width: 256
    item_width: 128
    hidden_ratio: 2
    heads: 8
    item_residual: true
    allies: 5
    enemies: 5
    minerals: 5
    privileged: true
env:
  name: smax_8m
  game: smax
  opponent: null
  allies: [marine, zergling]
  enemies: [zergling]
  start: smacv2
  max_steps: 6
  walls_cause_death: true
  see_enemy_actions: true
  normalize_state: true
  won_battle_bonus: 1.0
  use_self_play_reward: false
  attack_mode: closest
  enemy_shoots: true

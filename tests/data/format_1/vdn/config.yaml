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
  name: vdn
  hidden: 8
  layers: 1
  recurrent: true
  share_parameters: false
  orthogonal: false
  optimizer: adam
  lr:
    linear: [[0.0, 0.003], [640.0, 0.001]]
  momentum: null
  optimizer_eps: 1.0e-05
  max_grad_norm: 10.0
  mixer: vdn
  mixer_width: 32
  hyper_width: 64
  last_action: true
  games: 4
  rollout_steps: 16
  updates: 2
  epsilon:
    linear: [[0.0, 1.0], [640.0, 0.5]]
  buffer_size: 16
  batch_size: 8
  prioritised: false
  priority_alpha: 0.6
  priority_beta:
    linear: [[0.0, 0.2], [320.0, 1.0]]
  priority_eps: 1.0e-06
  gamma: 0.99
  reward_scale: 3.0
  double_q: true
  n_steps: 2
  td_lambda: 0.0
  target_every: 3
  tau: 1.0
env:
  name: smax_8m
  game: smax
  opponent: script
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

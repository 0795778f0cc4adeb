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
  opponents: [default]
checkpoint:
  every: 256
  keep: 1
  at: []
stop:
  seconds: null
  target: null
  metric: null
  solved: false
algo:
  name: alice_bob
  hidden: 8
  layers: 1
  baseline: true
  optimizer: adam
  lr:
    linear: [[0.0, 0.003], [640.0, 0.001]]
  momentum: null
  optimizer_eps: 1.0e-08
  max_grad_norm: null
  batch_size: 4
  gamma: 0.99
  discount_weighting: false
  normalize_returns: batch
  value_coef: 0.1
  entropy_coef: 0.0
  scale_observations: true
  radius: 0
  optimizers: 1
  lr_actor: null
  lr_critic: null
  mode: copy
  t_max: 12
  reward_scale: 0.1
  self_play_gamma: 1.0
  target_ratio: 2
  tolerance: null
  memory: lstm
  memory_size: 2
  log_positions: 6
env:
  name: cartpole
  game: cartpole
  opponent: null
  max_steps: 4

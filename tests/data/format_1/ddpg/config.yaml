format_version: 1
seed: 0
seeds: 2
steps: 1280
devices: 1
log:
  every: 768
  tensorboard: false
  wandb: false
  wandb_project: jaxmarl
eval:
  every: 1024
  episodes: 8
  batch: 4
  opponents: [default]
checkpoint:
  every: 1024
  keep: 1
  at: []
stop:
  seconds: null
  target: null
  metric: null
  solved: false
algo:
  name: ddpg
  hidden: [8, 6]
  batch_norm: true
  late_actions: true
  init: uniform
  mode: [shared]
  games: 8
  rollout_steps: 32
  updates: 2
  buffer_size: 320
  batch_size: 16
  learning_starts: 0
  random_steps: 0
  noise_scale:
    linear: [[0.0, 1.0], [2560.0, 0.5]]
  noise: ou
  sigma: 0.2
  ou_theta: 0.15
  ou_mean: 0.0
  temperature: 1.0
  gamma: 0.99
  reward_scale: 10.0
  scale_inputs: true
  tau: 0.03
  double: true
  other_actions: replay
  logit_penalty: 0.001
  twin_critics: false
  target_noise: null
  target_noise_clip: 0.5
  policy_delay: 1
  lr:
    linear: [[0.0, 0.003], [2560.0, 0.001]]
  lr_actor: null
  lr_critic: null
  weight_decay: 0.01
  max_grad_norm: null
env:
  name: tennis
  game: tennis
  opponent: null
  max_steps: 3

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
  opponents: [self]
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
  name: maddpg
  hidden: [8, 8]
  batch_norm: false
  late_actions: false
  init: kaiming
  mode: [independent, maddpg]
  games: 4
  rollout_steps: 8
  updates: 3
  buffer_size: 80
  batch_size: 16
  learning_starts: 0
  random_steps: 64
  noise_scale:
    linear: [[0.0, 1.0], [640.0, 0.5]]
  noise: ou
  sigma: 0.2
  ou_theta: 0.15
  ou_mean: 0.0
  temperature: 1.0
  gamma: 0.9
  reward_scale: 1.0
  scale_inputs: true
  tau: 0.01
  double: false
  other_actions: replay
  logit_penalty: 0.001
  twin_critics: true
  target_noise: null
  target_noise_clip: 0.5
  policy_delay: 2
  lr:
    linear: [[0.0, 0.003], [640.0, 0.001]]
  lr_actor: null
  lr_critic: null
  weight_decay: 0.0
  max_grad_norm: 0.5
env:
  name: mpe_adversary
  game: mpe
  opponent: null
  task: adversary
  continuous_actions: false
  max_steps: 6
  agents: null
  adversaries: null
  obstacles: null
  local_ratio: null

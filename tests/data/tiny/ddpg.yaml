# 256 steps an iteration, in games of 3, so that the window of 100 episodes fills and slides.
algo:
  name: ddpg
  mode: shared
  games: 8
  rollout_steps: 32
  updates: 2
  buffer_size: 320
  batch_size: 16
  random_steps: 0
  hidden: [8, 6]
  lr: {linear: [[0, 3e-3], [2560, 1e-3]]}
  noise_scale: {linear: [[0, 1], [2560, 0.5]]}
  batch_norm: true
  late_actions: true
  double: true
  weight_decay: 0.01
env: {name: tennis, max_steps: 3}
steps: 2560
log.every: 768
eval: {every: 1024, episodes: 8, batch: 4, replay: false}
checkpoint.every: 1024

# 64 steps an iteration: MADDPG against DDPG, with unequal agents and discrete actions, in games of 6 steps.
algo:
  name: maddpg
  mode: [ddpg, maddpg]
  games: 4
  rollout_steps: 8
  updates: 3
  buffer_size: 80
  batch_size: 16
  hidden: 8
  lr: {linear: [[0, 3e-3], [640, 1e-3]]}
  noise_scale: {linear: [[0, 1], [640, 0.5]]}
  random_steps: 64
  twin_critics: true
  policy_delay: 2
  max_grad_norm: 0.5
env: {name: mpe_adversary, max_steps: 6}
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, replay: false}
checkpoint.every: 256

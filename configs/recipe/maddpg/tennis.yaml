# @package _global_
# For DDPG too.
steps: 2e6
algo:
  games: 64
  updates: 24
  buffer_size: 300_000
  random_steps: 20_000
  noise_scale: 0.6 # and never less: without dropped balls in the buffer, the critic forgets what drops one
  reward_scale: 10
  tau: 0.03
  lr: {linear: [1e-3, 0]}
eval: {every: 200_000, batch: 128}

# @package _global_
steps: 6e5
algo:
  games: 16
  rollout_steps: 16
  updates: 24
  batch_size: 128
  buffer_size: 200_000
  random_steps: 8000
  noise_scale: {linear: [[0, 1], [3e5, 0.1]]}
log: {every: 10_000}
eval: {every: 50_000, batch: 128}

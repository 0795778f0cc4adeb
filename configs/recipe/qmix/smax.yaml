# @package _global_
steps: 1e6
algo:
  games: 32
  rollout_steps: 16
  updates: 2
  optimizer: adam
  lr: 2e-3
  td_lambda: 0.6
  target_every: 25
  reward_scale: 10
  buffer_size: 2048
env:
  normalize_state: true
eval: {every: 50_000, batch: 256}

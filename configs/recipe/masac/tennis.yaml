steps: 1.5e6
algo:
  games: 64
  updates: 24
  buffer_size: 300_000
  random_steps: 20_000
  tau: 0.05
  reward_scale: 10
  lr: {linear: [2e-3, 0]}
eval: {every: 75_000, batch: 32}

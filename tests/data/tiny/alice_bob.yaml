# 80 steps an iteration.
algo:
  name: alice_bob
  batch_size: 4
  hidden: 8
  lr: {linear: [[0, 3e-3], [640, 1e-3]]}
  t_max: 12
  target_ratio: 2
  memory: lstm
  memory_size: 2
  log_positions: 6
env: {name: cartpole, max_steps: 4}
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, replay: false}
checkpoint.every: 256

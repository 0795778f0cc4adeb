# 80 steps an iteration, in episodes of 8 to 20.
algo:
  name: reinforce
  batch_size: 4
  hidden: 8
  lr: {linear: [[0, 3e-3], [640, 1e-3]]}
  normalize_returns: batch
  entropy_coef: 0.01
env: {name: cartpole, max_steps: 20}
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, replay: false}
checkpoint.every: 256

# 64 steps an iteration, in games of at most 6.
algo:
  name: iql
  games: 4
  rollout_steps: 16
  updates: 2
  buffer_size: 16
  batch_size: 8
  target_every: 3
  hidden: 8
  lr: {linear: [[0, 3e-3], [640, 1e-3]]}
  epsilon: {linear: [[0, 1], [640, 0.5]]}
  tau: 0.5
  recurrent: false
env: {name: smax_8m, allies: [marine, zergling], enemies: [zergling], max_steps: 6, normalize_state: true, start: smacv2}
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, replay: false}
checkpoint.every: 256

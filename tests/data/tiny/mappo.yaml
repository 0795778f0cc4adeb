# 64 steps an iteration, by self-play between unequal teams, in games of at most 6.
algo:
  name: mappo
  games: 4
  rollout_steps: 8
  minibatch: 64
  hidden: 8
  layers: 1
  recurrent: true
  lr: {linear: [[0, 3e-3], [640, 1e-3]]}
  entropy_coef: {linear: [[0, 0.1], [640, 0]]}
env: {name: smax_8m, allies: [marine, zergling], enemies: [zergling], max_steps: 6, normalize_state: true, start: smacv2, opponent: self}
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, replay: false}
checkpoint.every: 256

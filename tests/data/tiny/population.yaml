# 48 steps an iteration. Three rounds are played at once, and an agent's games wait for its update across iterations.
algo:
  name: population
  size: 4
  agents: [{name: rocky, plays: rock, frozen: true}, {name: slow, train_every: 9}]
  pairing: random
  train_every: 3
  rounds: 12
  lr: {linear: [[0, 3e-2], [640, 1e-2]]}
  log_games: true
env: {name: rps, noise_dim: 3}
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, replay: false}
checkpoint.every: 256

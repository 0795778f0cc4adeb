format_version: 1
seed: 0
seeds: 2
steps: 320
devices: 1
log:
  every: 192
  tensorboard: false
  wandb: false
  wandb_project: jaxmarl
eval:
  every: 256
  episodes: 8
  batch: 4
  opponents: [random]
checkpoint:
  every: 256
  keep: 1
  at: []
stop:
  seconds: null
  target: null
  metric: null
  solved: false
algo:
  name: population
  optimizer: adam
  lr:
    linear: [[0.0, 0.03], [640.0, 0.01]]
  momentum: null
  optimizer_eps: 1.0e-07
  max_grad_norm: null
  agents:
  - name: rocky
    train_every: null
    lr: null
    frozen: true
    plays: rock
  - name: slow
    train_every: 9
    lr: null
    frozen: false
    plays: null
  size: 4
  pairing: random
  invert_reward: false
  train_every: 3
  rounds: 12
  hidden: 10
  log_games: true
env:
  name: rps
  game: matrix
  opponent: null
  payoff: [[0.0, -1.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 1.0, 0.0]]
  actions: null
  noise_dim: 3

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
  opponents: [default]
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
  name: random
  games: 4
  rollout_steps: 16
env:
  name: cartpole
  game: cartpole
  opponent: null
  max_steps: 500

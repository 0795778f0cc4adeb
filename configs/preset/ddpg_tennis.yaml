# The settings of a PyTorch solution of Udacity's Tennis project. They were tuned with noise that has a steady bias.
seed: 2
steps: 1e8 # 100,000 episodes at the step limit
algo:
  name: ddpg
  mode: shared
  games: 1
  rollout_steps: 20
  updates: 10
  buffer_size: 500_000 # it counts each agent's step as a row, and we count both as one
  batch_size: 64
  tau: 1e-3
  lr: 1e-4
  double: true
  other_actions: policy
  logit_penalty: 0
  hidden: [400, 300]
  batch_norm: true
  late_actions: true
  scale_inputs: false
env:
  name: tennis
stop: {solved: true, seconds: 12_000}
log: {every: 2000}
eval: {every: 20_000, batch: 128}
checkpoint: {every: 20_000}

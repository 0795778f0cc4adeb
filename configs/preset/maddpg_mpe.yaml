# The settings of OpenAI's maddpg (Lowe et al. 2017): 60,000 episodes, and an update every 100 steps.
# A game of two teams counts each step twice, so give mpe_adversary and mpe_tag steps=3e6.
steps: 1.5e6
algo:
  name: maddpg
  games: 4 # it plays these four episodes one after another, with the same weights
  rollout_steps: 25
  updates: 1
  batch_size: 1024
  learning_starts: 25_600
  gamma: 0.95
  lr: 1e-2
  max_grad_norm: 0.5
  init: kaiming # the nearer of ours to its Glorot draw
env:
  name: mpe_spread
eval: {every: 250_000, batch: 512}

# The settings that made champion.npz. It never meets the destroyer, which is kept to test it.
steps: 25e6
seed: 2
size: small
devices: 1
algo:
  name: ppo
  games: 64
  minibatch: 512
  gae_lambda: 0.85
  lr: {linear: [[0, 1.2e-3], [4e6, 6e-4], [25e6, 2e-5]]}
  entropy_slots: 1
  # With much less entropy at first, the drones stop exploring.
  entropy_coef: {linear: [[0, 0.006], [9e6, 0.0045], [14e6, 0.0015], [25e6, 0.0003]]}
  network: {agent_width: 48, heads: 4, allies: 3}
  league:
    mirror: {linear: [[0, 1], [9e6, 1], [12e6, 0.4]]}
    pool: 0
    scripts: {replicator: 2}
env:
  name: arena
  reward: {investment: 2}
  hardness: {linear: [[0, 0], [1.5e6, 0], [5e6, 3]]} # the smallest map first
  max_drones: 8 # fewer slots train faster, and the policy plays with any number
  max_missiles: 8
eval: {episodes: 0}
checkpoint: {every: 1e6, keep: 25}

# The settings that made champion.npz. It never meets the destroyer, which is kept to test it.
steps: 26e6
devices: 1
algo:
  name: ppo
  games: 128
  minibatch: 1024
  gae_lambda: 0.88
  lr: {linear: [1.3e-3, 3e-5]}
  entropy_slots: 1
  entropy_coef: {linear: [0.006, 0.0015]} # much less, and the drones stop exploring early on
  network: {agent_width: 64, item_width: 48, heads: 4, allies: 3, enemies: 4}
  league: {mirror: 0.5, pool: 0, scripts: {replicator: 2}}
env:
  name: arena
  reward: {investment: 2}
  max_drones: 12 # fewer slots train faster, and the policy plays with any number
  max_missiles: 8
eval: {episodes: 0}

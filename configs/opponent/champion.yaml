# The settings that made champion.npz. It never meets the destroyer, which is kept to test it.
steps: 26e6
devices: 1
algo:
  name: ppo
  games: 128
  minibatch: 1024
  gae_lambda: 0.93
  lr: {linear: [1.3e-3, 3e-5]}
  entropy_slots: 1
  entropy_coef: {linear: [0.005, 0.0015]} # much less, and the drones stop exploring early on
  network: {agent_width: 48, heads: 4, allies: 3, critic_width: 64}
  league: {mirror: {linear: [[0, 1], [3e6, 0.1]]}, pool: 0, scripts: {replicator: 2}}
env:
  name: arena
  reward: {investment: 1}
  max_drones: 12 # fewer slots train faster, and the policy plays with any number
  max_missiles: 8
eval: {episodes: 0}

# The settings that made champion.npz. It never meets the destroyer, which is kept to test it.
steps: 10e6
devices: 1
algo:
  name: ppo
  epochs: 2
  lr: {linear: [1.2e-3, 5e-5]}
  entropy_coef: {linear: [[0, 0.15], [1.2e6, 0.015], [10e6, 0.004]]} # more keeps the drones from driving straight
  network: {agent_width: 48, allies: 3}
  league: {mirror: 1, pool: 0, scripts: {replicator: {linear: [[0, 0.5], [1.5e6, 4]]}}}
env:
  name: arena
  reward: {own_score: 0.005} # building pays even in a game that is being lost
  max_drones: 12 # fewer slots train faster, and the policy plays with any number
  max_missiles: 8
eval: {episodes: 0}

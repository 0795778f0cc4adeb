# The settings that made champion.npz. It never meets the destroyer, which is kept to test it.
steps: 12e6
devices: 1
algo:
  name: ppo
  lr: {linear: [1e-3, 5e-5]}
  entropy_coef: {linear: [0.15, 0.02]}
  network: {agent_width: 48}
  league:
    mirror: 1
    pool: 0.5
    scripts: {replicator: {linear: [[0, 0.5], [2e6, 2]]}}
    every: 5e5
env: {name: arena, max_drones: 12, max_missiles: 8} # fewer slots train faster, and the policy plays with any number
eval: {episodes: 0}

# The settings that made champion.npz. It never meets the destroyer or champion_1, which are kept to test it.
steps: 36e6
seed: 11
size: small
devices: 1
algo:
  name: ppo
  games: 256
  minibatch: 2048
  lr: {linear: [2e-3, 5e-5]}
  gamma: 0.999
  gae_lambda: 0.85
  entropy_coef: {linear: [0.01, 0.001]}
  barrier_coef: {linear: [0.1, 0.005]}
  unit_critic: true
  steering: {width: 96}
  league:
    mirror: 1
    pool: 0
    scripts: {replicator: 2}
env:
  name: arena
  reward: {investment: 2, material: 0.3, own_score: 0.007, enemy_score: 0.007}
  observation: {sites: true}
  max_drones: 12 # fewer slots train faster, and the policy plays with any number
  max_missiles: 8
eval: {episodes: 0}
checkpoint: {every: 2e6}

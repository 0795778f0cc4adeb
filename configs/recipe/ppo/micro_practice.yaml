# @package _global_
# Self-play learns to keep out of these short fights, which wins nothing from a random player.
steps: 1.2e6
algo:
  gamma: 0.99
  gae_lambda: 0.9
  lr: {linear: [2e-3, 1e-4]}
  entropy_coef: {linear: [0.05, 0.005]}
  network: {allies: 3, enemies: 3, minerals: 0}
env:
  opponent: random
  observation: {last_seen: true, minerals: 0}
eval: {every: 2e6, episodes: 1024}

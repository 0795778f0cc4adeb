# @package _global_
steps: 1e6
algo:
  gamma: 0.98
  lr: {linear: [2e-3, 1e-4]}
  entropy_coef: {linear: [0.05, 0.005]}
  network: {allies: 3, enemies: 3, minerals: 0}
eval: {every: 1e6, episodes: 1024}

# @package _global_
steps: 1e6
algo:
  games: 64
  rollout_steps: 16
  buffer_size: 512
  batch_size: 16
  gamma: 0.98
  network: {allies: 2, enemies: 2, minerals: 0}
eval: {every: 2e5, episodes: 2048, batch: 256}

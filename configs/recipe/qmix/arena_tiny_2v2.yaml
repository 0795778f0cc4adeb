# @package _global_
steps: 1.2e6
algo:
  games: 64
  rollout_steps: 16
  updates: 2
  buffer_size: 128
  batch_size: 8
  network: {allies: 2, enemies: 2, minerals: 0}
eval: {every: 1e6, episodes: 1024, batch: 256}

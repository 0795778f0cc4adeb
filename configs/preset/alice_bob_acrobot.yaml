# Sodhani and Pahuja's (2018) settings for Acrobot. With algo.memory=none it is their plain self-play.
steps: 3.1e7 # enough, even if every episode runs to its limit
stop: {episodes: 30_000}
algo: {name: alice_bob, batch_size: 1, hidden: 10, scale_observations: false, t_max: 2000, target_ratio: 100, memory: lstm}
env: {name: acrobot, max_steps: 1000}
log: {every: 200_000}
eval: {every: 1e7, batch: 512}
checkpoint: {every: 1e7}

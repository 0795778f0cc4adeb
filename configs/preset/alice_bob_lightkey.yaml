# Sodhani and Pahuja's (2018) settings for MazeBase. With algo.memory=none it is their plain self-play.
steps: 2.5e7 # a little over 500,000 target episodes
algo: {name: alice_bob, batch_size: 256, memory: lstm}
env: {name: lightkey}
log: {every: 200_000}
eval: {every: 1e7, batch: 512}
checkpoint: {every: 1e7}

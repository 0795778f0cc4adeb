# Sodhani and Pahuja's (2018) settings for MazeBase, without self-play.
steps: 2e7 # a little over 500,000 episodes
algo: {name: reinforce, batch_size: 256}
env: {name: lightkey}
log: {every: 200_000}
eval: {every: 1e7, batch: 512}
checkpoint: {every: 1e7}

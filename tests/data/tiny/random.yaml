# 64 steps an iteration.
algo: {name: random, games: 4, rollout_steps: 16}
env: {name: cartpole}
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, replay: false}
checkpoint.every: 256

# The pair in tests/toys.py, at 32 steps an iteration.
format_version: 1
algo: {name: toy, lr: {linear: [[0, 2], [640, 1], [641, 1]]}} # which no larger steps= stretches
env: {name: higher, game: higher}
steps: 640
devices: 2
log: {every: 96}
eval: {every: 256, episodes: 32, batch: 16, replay: false}
checkpoint: {every: 128}

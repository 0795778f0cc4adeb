steps: 3e5
eval: {every: 1.5e4, batch: 64}
algo: {games: 32, minibatch: 32}
log: {every: 1e4}

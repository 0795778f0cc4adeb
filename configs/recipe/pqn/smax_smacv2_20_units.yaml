steps: 7e5
eval: {every: 3.5e4, batch: 128}
algo: {games: 32, minibatch: 32}
log: {every: 1e4}

steps: 1e6
eval: {every: 5e4, batch: 128}

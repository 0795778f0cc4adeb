steps: 6e5
eval: {every: 3e4, batch: 128}

steps: 125e6
algo:
  minibatch: 8192
  lr: {linear: [2e-3, 5e-5]}
  steering: {width: 128}

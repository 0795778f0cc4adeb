# The arena's recipe on the full game, with maps that grow.
steps: 1e7
algo:
  games: 128
  minibatch: 1024
  lr: {linear: [2e-3, 1e-4]}
  gamma: 0.999
  gae_lambda: 0.85
  clip_value: false
  entropy_coef: {linear: [0.01, 0.002]}
  entropy_slots: 1
  barrier_coef: {linear: [0.03, 0.003]}
  unit_critic: true
  steering: {tiles: 1}
env:
  hardness: {linear: [8, 30]}
  symmetry: 1
  random_rules: null
  reward: {investment: 2, material: 0.3, own_score: 0.002, enemy_score: 0.002}
  observation: {sites: true}
log: {every: 5e5}
eval:
  every: 2.5e6
  episodes: 128
  opponents: [replicator]
  env: {randomize: false, hardness: 2, symmetry: 1, random_rules: null}
checkpoint: {every: 5e6}

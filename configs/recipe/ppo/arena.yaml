# Self-play that beats the replicator within five minutes on two CPU cores.
steps: 6e6
algo:
  games: 128
  minibatch: 1024
  lr: {linear: [2.5e-3, 1.5e-4]}
  gamma: 0.999
  gae_lambda: 0.85
  clip_value: false
  entropy_coef: {linear: [0.01, 0.002]}
  entropy_slots: 1
  barrier_coef: {linear: [0.1, 0.01]} # or else it soon builds nothing but the cheapest drone
  unit_critic: true
  steering: true
env:
  reward:
    investment: 2 # a resource counts when it is gathered, and not only later as a drone
    # The lead in score as a ratio, and mostly as a difference, which still pays a side that is far ahead or behind.
    material: 0.3
    own_score: 0.007
    enemy_score: 0.007
  observation: {sites: true}
log: {every: 2e5}
eval:
  every: 3e6
  opponents: [random, replicator]
checkpoint: {every: 3e6}

# Self-play on the full game, with the arena's network. Small maps and fragile motherships come first: without them the
# two sides learn to leave each other alone.
steps: 2e7
algo:
  games: 128
  minibatch: 1024
  lr: {linear: [2e-3, 1e-4]}
  gae_lambda: 0.85
  clip_value: false
  entropy_coef: {linear: [0.01, 0.002]}
  entropy_slots: 1
  barrier_coef: {linear: [0.03, 0.003]} # a third of the arena's, for three times the builds
  unit_critic: true
  steering: {tiles: 1}
  network: {agent_width: 48, heads: 4, tiles: 2} # for whoever turns that off
env:
  hardness: {linear: [0, 30]}
  symmetry: 1
  reward: {investment: 1, win_bonus: 0.5}
  observation: {sites: true}
  random_rules:
    damage_scale: {linear: [3, 0]}
log: {every: 2e5}
eval:
  every: 5e6
  episodes: 64
  opponents: [random, replicator]
  env: {randomize: false, hardness: 2, symmetry: 1, random_rules: null}
checkpoint: {every: 4e6, keep: 6}

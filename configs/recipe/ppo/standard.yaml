# @package _global_
# An hour's taste of the full game, with the original's curriculum pressed into the run's length.
steps: 6e6
algo:
  entropy_coef: {linear: [0.5, 0.05]}
  network: {agent_width: 48, tiles: 2}
env:
  hardness: {linear: [0, 24]}
  symmetry: {linear: [0, 1]}
  reward: {win_bonus: 0.5}
  random_rules:
    damage_scale: {linear: [4, 0]}
    adapt_costs: true
eval:
  every: 2e6
  episodes: 64
  opponents: [random, replicator]
  env: {randomize: false, hardness: 2, symmetry: 1, random_rules: null}
checkpoint: {keep: 12}

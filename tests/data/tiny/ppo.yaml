# The smallest run that exercises all of PPO: 64 steps an iteration, in games of 12 steps.
algo:
  name: ppo
  games: 4
  rollout_steps: 8
  minibatch: 32
  lr: {linear: [[0, 3e-3], [640, 1e-3]]}
  entropy_coef: 0.1
  barrier_coef: {linear: [[0, 0.1], [640, 0.01]]}
  network: {agent_width: 8, item_width: 8, heads: 2}
env:
  name: arena
  max_ticks: 120
  max_drones: 2
  max_missiles: 2
  starting_drone: 1s2m1c1p
  starting_resources: 7
  rules: {mothership_damage: 1.5} # rounded at random, so that rewards come at once
  levels: [{width: 500, height: 500, clusters: [[1, 50]]}]
steps: 640
log.every: 192
eval: {every: 256, episodes: 8, batch: 4, opponents: random, replay: false}
checkpoint.every: 256

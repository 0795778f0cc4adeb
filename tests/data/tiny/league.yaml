# The smallest run whose state has every optional part: a pool, a bot's memory, a curriculum, and a game's books.
algo:
  name: ppo
  games: 4
  rollout_steps: 8
  minibatch: 32
  lr: 1e-3
  entropy_coef: 0.1
  center_rewards: true
  network: {agent_width: 8, item_width: 8, heads: 2, tiles: 1, polar_map: {rings: 2, rays: 2}}
  league: {size: 2, every: 100, scripts: [replicator, destroyer]}
env:
  name: arena
  max_ticks: 120
  max_drones: 2
  max_missiles: 2
  starting_drone: 1s2m1c1p
  starting_resources: 7
  levels: [{width: 500, height: 500, clusters: [[1, 50]]}]
  hardness_control: {after: 0}
  random_rules: {adapt_costs: true}
  actions: {controlled: 1, delay: 1, lock: true, harvesting: optional}
  observation: {tiles: 1, last_seen: true, mineral_claims: true}
  reward: {attack: 1}
log.every: 192
eval.episodes: 0

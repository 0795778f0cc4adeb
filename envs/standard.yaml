# CodeCraft's STANDARD, the full game: motherships, eleven types of drone, and maps of up to 8,500 by 6,000.
game: codecraft
max_ticks: 18000
starting_drone: 3s3m3c1p
starting_resources: 10
starting_offset: 40
small_start: 0.3
builds: [1s1c, 2m, 1m1p, 3m1p, 2m2p, 2s1m1c, 2s2c, 2s1c1e, 2m1e1p, 1s]

# Each game draws a size that grows with `hardness`. With `randomize: false` it is that one of the levels instead.
growing: true
hardness: 150
levels:
  - width: 1000
    height: 1000
    clusters: [[1, 50], [1, 50]]
    slots: [32, 32]
  - width: 2000
    height: 1500
    clusters: [[1, 50], [1, 50], [1, 50]]
    slots: [32, 32]
  - width: 3000
    height: 2000
    clusters: [[1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50]]
    slots: [32, 32]
  - width: 4000
    height: 2500
    clusters: [[1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50]]
    slots: [32, 32]
  - width: 5000
    height: 3000
    clusters: [[1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50]]
    slots: [32, 32]
  - width: 6000
    height: 4000
    clusters: [[10, 10], [10, 10], [7, 20], [7, 20], [5, 30], [5, 30], [5, 50], [5, 70], [5, 100]]
    slots: [32, 32]

observation:
  minerals: 5
  tiles: 5
  last_seen: true
  mineral_claims: true
  wall_distances: true
  damage_rule: true
  cost_rules: true
min_drones: 32

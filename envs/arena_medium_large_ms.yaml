# CodeCraft's ARENA_MEDIUM_LARGE_MS: each side starts with a mothership, and can build only the basic fighter.
game: codecraft
max_ticks: 7200
starting_drone: 3s3m3c1p
starting_resources: 10
resource_spread: 10
hardness: 1
levels:
  - width: 1500
    height: 1500
    clusters: [[3, 25], [3, 25], [3, 25], [3, 25], [3, 25]]
    slots: [32, 24]
  - width: 2000
    height: 2000
    clusters: [[3, 25], [3, 25], [3, 25], [3, 25], [3, 25], [3, 25], [3, 25], [3, 25]]
    slots: [32, 24]
min_drones: 32

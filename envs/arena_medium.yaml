# CodeCraft's ARENA_MEDIUM: each side starts with an unarmed builder, and can build only the basic fighter.
game: codecraft
max_ticks: 10800
starting_drone: 2s2c
hardness: 0
levels:
  - width: 1500
    height: 1500
    clusters: [[2, 25], [2, 25], [2, 25], [2, 25], [2, 25]]
    slots: [24, 16]
  - width: 2000
    height: 2000
    clusters: [[2, 25], [2, 25], [2, 25], [2, 25], [2, 25], [2, 25], [2, 25], [2, 25]]
    slots: [24, 16]

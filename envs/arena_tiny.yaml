# CodeCraft's ARENA_TINY: an unarmed builder keeps away from a fighter.
game: codecraft
max_ticks: 3600
levels:
  - width: 1000
    height: 1000
    drones:
      - {player: 0, modules: [1s1c, 1s2c, 2s1c, 2s2c]}
      - {player: 1, modules: [1m3p, 2m2p]}
min_drones: 1

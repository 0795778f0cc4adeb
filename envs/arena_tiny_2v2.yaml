# CodeCraft's ARENA_TINY_2V2: two small drones a side.
game: codecraft
max_ticks: 1800
levels:
  - width: 1000
    height: 1000
    drones:
      - {player: 0, modules: [1p, 1m]}
      - {player: 0, modules: 1m}
      - {player: 1, modules: [1p, 1m]}
      - {player: 1, modules: 1m}
min_drones: 2

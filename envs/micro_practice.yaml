# CodeCraft's MICRO_PRACTICE: short fights between ready-made fleets, on maps of random size.
game: codecraft
max_ticks: 1200
micro_games: 1
min_drones: 11

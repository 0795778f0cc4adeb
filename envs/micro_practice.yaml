# CodeCraft's MICRO_PRACTICE: short fights between ready-made fleets, on maps of random size.
game: codecraft
max_ticks: 1200
micro_games: 1
max_drones: 11
max_missiles: 26

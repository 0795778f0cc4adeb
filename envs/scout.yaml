# CodeCraft's SCOUT: five fighters search a large map for twenty unarmed drones. Each kill earns 10.
game: codecraft
solo: true
max_ticks: 7200
levels:
  - width: 5000
    height: 5000
    margin: 0
    drones:
      - {player: 0, modules: 1m, count: 5}
      - {player: 1, modules: 1s, count: 20}
observation: {tiles: 10}
reward: {material: 0, enemy_score: 1}
min_drones: 20

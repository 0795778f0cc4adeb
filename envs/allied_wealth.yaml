# CodeCraft's ALLIED_WEALTH: harvest, and build as many drones as there is time for. Each earns 1.
game: codecraft
solo: true
max_ticks: 10800
symmetry: 0
levels:
  - width: 6000
    height: 4000
    clusters: [[10, 10], [10, 10], [7, 20], [7, 20], [5, 30], [5, 30], [5, 50], [5, 70], [5, 100]]
    drones:
      - {player: 0, modules: 3s3m3c1p, x: 2500, y: 500}
      - {player: 1, modules: 3s3m3c1p, x: -2500, y: -500}
observation: {minerals: 10}
min_drones: 2 # the mothership, and the drone that it is building
retire_builds: true
actions: {harvesting: optional}
reward: {material: 0, own_score: 0.1}

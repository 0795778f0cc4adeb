# CodeCraft's DISTANCE_TO_ORIGIN: drive a slow mothership to the centre of the map.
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
min_drones: 1
actions: {harvesting: none}
reward: {material: 0, origin_distance: 1}

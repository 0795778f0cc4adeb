# CodeCraft's ARENA: each side starts with one armed builder, and must find crystals to raise a fleet.
game: codecraft
max_ticks: 10800
starting_drone: 2s1m1c
builds: [1s1c, 2m, 1m1p]

# Each game draws one of the levels 0 to `hardness`. A cluster is [crystals, richness].
hardness: 3
levels:
  - width: 1500
    height: 1500
    clusters: [[1, 50], [1, 50]]
    slots: [24, 16]
  - width: 2000
    height: 2000
    clusters: [[1, 50], [1, 50], [1, 50], [1, 50]]
    slots: [24, 16]
  - width: 2500
    height: 2500
    clusters: [[1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50]]
    slots: [24, 16]
  - width: 3500
    height: 2500
    clusters: [[1, 50], [1, 50], [1, 50], [1, 50], [1, 50], [1, 50]]
    slots: [24, 16]

# The reward of a step is the change in the lead, (own score - enemy score) / (own score + enemy score).
reward: {material: 1.0}

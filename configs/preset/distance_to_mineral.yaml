# DeepCodeCraft's distance_to_mineral preset.
steps: 10e6
algo:
  name: ppo
  games: 64
  weight_decay: 0.0001
  entropy_slots: 1
  network: {allies: 1, enemies: 0, minerals: 10, privileged: false, polar_map: true}
env:
  name: distance_to_mineral
  actions: {controlled: 1, harvest: false}
  observation: {allies: 1, enemies: 0, minerals: 10, tiles: 10}
eval: {every: 1e5, episodes: 0}
checkpoint: {every: 1e6, keep: 100}

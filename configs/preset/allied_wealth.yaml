# DeepCodeCraft's allied_wealth preset.
steps: 1.5e6
algo:
  name: ppo
  games: 64
  weight_decay: 0.0001
  entropy_slots: 1
  network: {allies: 1, enemies: 0, minerals: 10, privileged: false, polar_map: true}
env:
  name: allied_wealth
  actions: {controlled: 1, harvest: false}
  observation: {allies: 1, enemies: 0, minerals: 10, tiles: 0}
eval: {every: 1e5, episodes: 0}
checkpoint: {every: 1e6, keep: 100}

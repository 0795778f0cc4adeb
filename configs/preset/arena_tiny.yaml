# DeepCodeCraft's arena_tiny preset.
steps: 2e6
algo:
  name: ppo
  weight_decay: 0.0001
  entropy_slots: 1
  network: {allies: 1, enemies: 1, minerals: 1, agent_width: 128, item_width: 64, polar_map: true}
env:
  name: arena_tiny
  actions: {controlled: 1, harvest: false}
  observation: {allies: 1, enemies: 1, minerals: 1, tiles: 10}
eval:
  every: 1e5
  batch: 128
  episodes: 128
  paired: true
  env: {randomize: false}
checkpoint: {every: 1e6, keep: 100}

# DeepCodeCraft's scout preset.
steps: 1e6
algo:
  name: ppo
  games: 64
  rollout_steps: 64
  minibatch: 256
  weight_decay: 0.0001
  entropy_slots: 5
  network: {allies: 5, enemies: 5, minerals: 0, tiles: 5, privileged: false, polar_map: true}
env:
  name: scout
  actions: {controlled: 5, harvest: false}
  observation: {allies: 10, enemies: 10, minerals: 10, tiles: 10}
eval: {every: 1e5, episodes: 0}
checkpoint: {every: 1e6, keep: 100}

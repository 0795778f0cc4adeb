# Large batches in bfloat16, for the arena on a GPU. No GPU has run it yet, so it is a start and not a tuned recipe.
steps: 2e8
algo:
  name: ppo
  games: 4096
  rollout_steps: 32
  epochs: 1
  minibatch: 16384
  lr: {linear: [1.2e-3, 2e-5]}
  max_grad_norm: 1
  gamma: 0.997
  gae_lambda: 0.85
  reward_scale: 5
  entropy_slots: 1
  entropy_coef: {linear: [0.006, 0.0003]}
  network: {agent_width: 128, item_width: 64, heads: 4, allies: 5, enemies: 5, minerals: 2, precision: bfloat16}
env:
  name: arena
  max_drones: 12
  max_missiles: 8
eval:
  every: 5e7
  batch: 512
  opponents: [random, replicator]
checkpoint: {every: 5e7}

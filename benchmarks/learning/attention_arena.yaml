# The arena by plain PPO with the attention network, and none of the recipe's additions.
steps: 1.5e6
algo:
  name: ppo
  games: 64
  minibatch: 512
  lr: {linear: [1.2e-3, 1e-4]}
  gamma: 0.997
  gae_lambda: 0.95
  clip_value: true
  entropy_coef: {linear: [0.3, 0.02]}
  entropy_slots: 24
  barrier_coef: 0
  unit_critic: false
  steering: false
env:
  name: arena
  reward: {investment: 0, material: 1, own_score: 0, enemy_score: 0}
  observation: {sites: false}

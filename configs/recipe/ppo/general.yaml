# @package _global_
# Where there is no other recipe: CartPole's, which also learns Breakout, for observations and rewards in any units.
defaults: [/recipe/ppo/cartpole@_global_, _self_]
algo:
  lr: {linear: [2e-3, 1e-4]}
  clip_value: false
  normalize_observations: true
  normalize_rewards: true

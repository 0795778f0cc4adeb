# @package _global_
# Where there is no other recipe: CartPole's, which also learns Breakout.
defaults: [/recipe/ppo/cartpole@_global_, _self_]
algo:
  lr: {linear: [2e-3, 1e-4]} # not to zero, so that an extended run goes on learning

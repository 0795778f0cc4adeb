# @package _global_
# Where there is no other recipe: CartPole's, which also learns Breakout.
defaults: [/recipe/ppo/cartpole@_global_, _self_]

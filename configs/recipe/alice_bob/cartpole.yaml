# @package _global_
defaults: [/recipe/reinforce/cartpole@_global_, _self_]

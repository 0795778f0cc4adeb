# @package _global_
defaults: [/recipe/reinforce/acrobot@_global_, _self_]

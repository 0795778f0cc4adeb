# @package _global_
defaults: [/recipe/reinforce/lightkey@_global_, _self_]
steps: 6e6
algo:
  t_max: 40

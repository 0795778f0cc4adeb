# @package _global_
defaults: [/recipe/reinforce/lightkey@_global_, _self_]
steps: 1e7
algo:
  t_max: 40

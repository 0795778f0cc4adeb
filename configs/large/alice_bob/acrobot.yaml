# @package _global_
defaults: [/large/reinforce/acrobot@_global_, _self_]

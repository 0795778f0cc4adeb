# @package _global_
defaults: [/recipe/reinforce/mountain_car@_global_, _self_]

# @package _global_
defaults: [/recipe/reinforce/general@_global_, _self_]

# @package _global_
defaults: [/large/reinforce/general@_global_, _self_]

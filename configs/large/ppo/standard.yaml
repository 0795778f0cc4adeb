# @package _global_
steps: 125e6

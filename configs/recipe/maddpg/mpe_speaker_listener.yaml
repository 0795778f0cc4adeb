# @package _global_
steps: 6e5

# @package _global_
steps: 1e8

# @package _global_
steps: 4e7

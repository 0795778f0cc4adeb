# @package _global_
steps: 2e8

# @package _global_
steps: 4e6
algo: {gamma: 0.98}

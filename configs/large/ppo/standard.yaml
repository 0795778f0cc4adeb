# @package _global_
steps: 125e6
algo: {games: 2048}

# @package _global_
steps: 5e7
algo: {buffer_size: 16_384}

# @package _global_
algo: {mode: shared}

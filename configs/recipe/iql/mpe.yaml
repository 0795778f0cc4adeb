# @package _global_
algo: {common_reward: false}

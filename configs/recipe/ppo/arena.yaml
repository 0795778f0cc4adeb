# @package _global_
# Tuned to beat the random player within five minutes on two CPU cores.
steps: 3e6
algo:
  games: 64
  rollout_steps: 32
  epochs: 1
  minibatch: 512
  lr: {linear: [3e-3, 1.5e-4]}
  max_grad_norm: 1.0
  gamma: 0.997
  reward_scale: 5
  entropy_coef: {linear: [0.1, 0]}
  network: {agent_width: 32, item_width: 32, heads: 2, item_residual: false, allies: 2, enemies: 3, minerals: 2}
eval:
  every: 5e5

# The settings of QMIXRNN-SMAC, which follows PyMARL: one game, and one update for each episode. The rest are our defaults.
steps: 2_050_000
algo:
  name: qmix
  common_reward: true
  games: 1
  rollout_steps: 10
  reward_scale: 10 # a won battle pays 20 in SMAC, and 2 here
env:
  name: smax_8m
  normalize_state: true # as SMAC's is
log: {every: 10_000}
eval: {every: 10_000, batch: 32}

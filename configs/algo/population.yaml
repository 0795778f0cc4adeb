# @package _global_
# The settings and their defaults are in jaxmarl/selfplay/population/config.py, and explained in docs/population.md.
steps: 4e5
devices: 1 # the agents are so small that more would spend their time waiting for each other
log: {every: 2000}
algo: {name: population}

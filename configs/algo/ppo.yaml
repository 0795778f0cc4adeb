# PPO's settings and their defaults are in jaxmarl/learners/ppo/config.py, and explained in docs/ppo.md.
name: ppo

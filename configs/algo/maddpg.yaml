# MADDPG's settings and their defaults are in jaxmarl/learners/maddpg/config.py, and explained in docs/maddpg.md.
name: maddpg

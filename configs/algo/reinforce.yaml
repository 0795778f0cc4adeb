# The settings and their defaults are in jaxmarl/learners/reinforce/config.py, and explained in docs/reinforce.md.
name: reinforce

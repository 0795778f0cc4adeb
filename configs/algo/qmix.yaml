# QMIX's settings and their defaults are in jaxmarl/learners/qmix/config.py, and explained in docs/qmix.md.
name: qmix
priority_beta: {linear: [0.2, 1]} # here, because it spans the run

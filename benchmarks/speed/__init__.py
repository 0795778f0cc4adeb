"""The parts of throughput.py. Each measurement has a process of its own, so that none inherits memory or programs."""

# The settings and their defaults are in jaxmarl/selfplay/alice_bob/config.py, and explained in docs/alice_bob.md.
name: alice_bob

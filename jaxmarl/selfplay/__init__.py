"""Learners that choose who plays whom: `alice_bob` and `population`."""

"""Learners that choose who plays whom: `league`, `alice_bob` and `population`."""

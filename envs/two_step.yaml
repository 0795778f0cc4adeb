# QMIX's two-step game, whose best plan a sum of the agents' values cannot find.
game: two_step

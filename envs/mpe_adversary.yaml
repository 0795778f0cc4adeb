# Particles: two agents reach the goal, and hide from an adversary which landmark it is.
game: mpe
task: adversary

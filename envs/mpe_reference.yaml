# Particles: each of two agents tells the other where to go.
game: mpe
task: reference

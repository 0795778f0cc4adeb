# Particles: three agents cover three landmarks, without touching.
game: mpe
task: spread

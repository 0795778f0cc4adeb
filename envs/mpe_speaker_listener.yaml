# Particles: one agent knows the goal, and talks the other to it.
game: mpe
task: speaker_listener

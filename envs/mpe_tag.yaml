# Particles: three slow adversaries chase one fast agent.
game: mpe
task: tag

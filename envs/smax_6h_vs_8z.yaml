# SMAX: 6 hydralisks against 8 zealots.
game: smax
allies: [6 hydralisks]
enemies: [8 zealots]
opponent: script

game: smax
allies: [6 hydralisks]
enemies: [8 zealots]
opponent: script

# SMAX: 2 stalkers and 3 zealots a side.
game: smax
allies: [2 stalkers, 3 zealots]
enemies: [2 stalkers, 3 zealots]
opponent: script

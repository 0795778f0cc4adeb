# SMAX: 3 stalkers and 5 zealots a side.
game: smax
allies: [3 stalkers, 5 zealots]
enemies: [3 stalkers, 5 zealots]
opponent: script

# SMAX: 3 stalkers and 5 zealots against 3 stalkers and 6 zealots.
game: smax
allies: [3 stalkers, 5 zealots]
enemies: [3 stalkers, 6 zealots]
opponent: script

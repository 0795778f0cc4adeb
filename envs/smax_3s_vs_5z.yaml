# SMAX: 3 stalkers against 5 zealots.
game: smax
allies: [3 stalkers]
enemies: [5 zealots]
opponent: script

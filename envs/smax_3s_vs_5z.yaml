game: smax
allies: [3 stalkers]
enemies: [5 zealots]
opponent: script

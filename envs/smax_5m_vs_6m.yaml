game: smax
allies: [5 marines]
enemies: [6 marines]
opponent: script

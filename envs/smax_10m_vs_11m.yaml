game: smax
allies: [10 marines]
enemies: [11 marines]
opponent: script

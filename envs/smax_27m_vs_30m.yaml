game: smax
allies: [27 marines]
enemies: [30 marines]
opponent: script

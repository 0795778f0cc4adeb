# SMAX: 8 marines a side.
game: smax
allies: [8 marines]
enemies: [8 marines]
opponent: script

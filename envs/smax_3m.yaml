# SMAX: 3 marines a side.
game: smax
allies: [3 marines]
enemies: [3 marines]
opponent: script

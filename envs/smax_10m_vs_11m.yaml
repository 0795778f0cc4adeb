# SMAX: 10 marines against 11 marines.
game: smax
allies: [10 marines]
enemies: [11 marines]
opponent: script

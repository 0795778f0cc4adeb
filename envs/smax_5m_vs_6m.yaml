# SMAX: 5 marines against 6 marines.
game: smax
allies: [5 marines]
enemies: [6 marines]
opponent: script

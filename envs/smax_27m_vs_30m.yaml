# SMAX: 27 marines against 30 marines.
game: smax
allies: [27 marines]
enemies: [30 marines]
opponent: script

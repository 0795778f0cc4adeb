# SMAX: 25 marines a side.
game: smax
allies: [25 marines]
enemies: [25 marines]
opponent: script

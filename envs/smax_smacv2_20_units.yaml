# SMAX: 20 units of random kinds a side, from random starts.
game: smax
allies: [20 random]
enemies: [20 random]
start: smacv2
opponent: script

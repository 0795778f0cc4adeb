# SMAX: 5 units of random kinds a side, from random starts.
game: smax
allies: [5 random]
enemies: [5 random]
start: smacv2
opponent: script

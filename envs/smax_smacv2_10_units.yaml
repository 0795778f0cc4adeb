# SMAX: 10 units of random kinds a side, from random starts.
game: smax
allies: [10 random]
enemies: [10 random]
start: smacv2
opponent: script

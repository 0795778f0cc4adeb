game: smax
allies: [20 random]
enemies: [20 random]
start: smacv2
opponent: script

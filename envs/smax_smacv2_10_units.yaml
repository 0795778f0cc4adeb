game: smax
allies: [10 random]
enemies: [10 random]
start: smacv2
opponent: script

# Rock-paper-scissors.
# That is the matrix game's default table, so that a file of your own inherits no names from it.
game: matrix

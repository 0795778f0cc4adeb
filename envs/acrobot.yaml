# Swing two links above a line, with a motor between them.
game: acrobot

game: acrobot

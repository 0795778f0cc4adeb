game: two_step

game: lightkey

game: tennis

# Two rackets keep a ball in the air, with continuous actions.
game: tennis

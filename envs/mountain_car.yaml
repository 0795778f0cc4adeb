# Rock a weak car out of a valley.
game: mountain_car

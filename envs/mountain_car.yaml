game: mountain_car

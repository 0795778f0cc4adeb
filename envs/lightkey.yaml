# Walk a grid to the goal, and open the door on the way with its switch.
game: lightkey

# Balance a pole on a cart.
game: cartpole

game: cartpole

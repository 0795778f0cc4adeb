game: mpe
task: spread

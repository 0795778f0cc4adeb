game: mpe
task: reference

game: mpe
task: adversary

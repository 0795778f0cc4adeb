game: mpe
task: tag

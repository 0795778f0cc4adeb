game: mpe
task: speaker_listener

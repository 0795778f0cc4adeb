"""Everything around the pure functions: settings, compiling, devices, evaluation, files and the terminal."""

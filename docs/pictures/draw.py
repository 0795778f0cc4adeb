"""Draw the stills of the games in this folder."""

from pathlib import Path

import numpy as np
from PIL import Image

import jaxmarl
from jaxmarl.drawing import raster
from jaxmarl.runs.recording import record
from jaxmarl.runs.tournament import Player

# For each file, its games side by side: the name, who plays, and how far through the game it is.
STILLS = {
    "codecraft": [("arena_medium_large_ms", "replicator", 0.6)],
    "smax": [("smax_3s5z", "script", 0.3)],
    "tennis": [("tennis", "script", 0.022)],
    "mpe": [("mpe_spread", "random", 0.2), ("mpe_speaker_listener", "random", 0.2), ("mpe_tag", "random", 0.2)],
    "classic": [("cartpole", "random", 0.8), ("acrobot", "random", 0.5), ("mountain_car", "random", 0.5)],
    "lightkey": [("lightkey", "random", 0.0)],
    "matrix": [("rps", "random", 1.0)],
    "two_step": [("two_step", "random", 0.0)],
}

for name, games in STILLS.items():
    frames = []
    for game, script, share in games:
        env = jaxmarl.make(game, opponent=None)
        moments = record(env, [(script, Player(script))] * env.spec.teams, seed=1).moments
        moment = moments[round(share * (len(moments) - 1))]
        picture = env.draw(moment.state, moment.commands)
        frames.append(raster.pixels(picture, *((300, 315) if len(games) > 1 else raster.snug_size(picture, 480))))
    image = Image.fromarray(np.concatenate(frames, axis=1)).quantize(128, Image.Quantize.FASTOCTREE)
    image.save(Path(__file__).with_name(f"{name}.png"), optimize=True)

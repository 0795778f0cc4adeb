"""Which of a run's checkpoints has done best in an evaluation."""

import contextlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl.runs.checkpoints import steps_in
from jaxmarl.runs.config import Config

BEST = "best"  # in place of a step
FILE = "best.json"  # in each checkpoint that was the best so far


class Best(NamedTuple):
    step: int
    value: float  # the mean over the seeds
    contest: dict[str, Any]  # what was measured. Values compare only where this is the same


def contest(config: Config, metric: str) -> dict[str, Any]:
    settings = config.as_data()["eval"]
    return {
        "metric": metric,
        "opponent": config.eval_opponents[0],
        "env": settings["env"],
        "greedy": settings["greedy"],
    }


def read(checkpoints: Path) -> Best | None:
    """`None` if there has been no evaluation."""
    for step in reversed(steps_in(checkpoints)):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            noted = json.loads((checkpoints / str(step) / FILE).read_bytes())
            return Best(step, float(noted["value"]), noted["contest"])
    return None


def as_bytes(best: Best) -> bytes:
    return (json.dumps(best._asdict(), indent=2) + "\n").encode()

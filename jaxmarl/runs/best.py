"""Which of a run's checkpoints has done best in an evaluation."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl.runs.config import Config

BEST = "best"  # in place of a step
FILE = "best.json"  # beside the checkpoints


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
    """`None` if there has been no evaluation, or its checkpoint has gone."""
    try:
        noted = json.loads((checkpoints / FILE).read_bytes())
        best = Best(int(noted["step"]), float(noted["value"]), noted["contest"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return best if (checkpoints / str(best.step)).is_dir() else None


def as_bytes(best: Best) -> bytes:
    return (json.dumps(best._asdict(), indent=2) + "\n").encode()

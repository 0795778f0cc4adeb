"""Which of a run's checkpoints has done best in an evaluation."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl.runs.checkpoints import steps_in

BEST = "best"  # in place of a step
FILE = "best.json"  # in each checkpoint that was the best so far


class Best(NamedTuple):
    step: int
    value: float  # the mean over the seeds
    contest: dict[str, Any]  # what was measured. Values compare only where this is the same


def contest(evaluation: Mapping[str, Any], metric: str) -> dict[str, Any]:
    """From a run's stored settings under `eval`."""
    opponent = evaluation["opponents"][0]
    return {
        "metric": metric,
        "opponent": opponent,
        "env": evaluation.get("env"),
        "greedy": bool(evaluation.get("greedy")),
    }


def of_summary(summary: Mapping[str, Any], evaluation: Mapping[str, Any], metric: str) -> Best | None:
    """A finished run's last checkpoint, if it was evaluated."""
    value = summary["eval"].get(evaluation["opponents"][0], {}).get(metric)
    return None if value is None else Best(summary["steps"], value, contest(evaluation, metric))


def read(checkpoints: Path) -> Best | None:
    """`None` if there has been no evaluation."""
    for step in reversed(steps_in(checkpoints)):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            noted = json.loads((checkpoints / str(step) / FILE).read_bytes())
            return Best(step, float(noted["value"]), noted["contest"])
    return None


def as_bytes(best: Best) -> bytes:
    return (json.dumps(best._asdict(), indent=2) + "\n").encode()

"""The checkpoints that outlast the latest few: the one that did best in an evaluation, and a finished run's last."""

import contextlib
import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from jaxmarl.storage import checkpoints
from jaxmarl.storage.folder import COMPLETE, MARK, TARGET, RunFolder

BEST = "best"  # in place of a step


class Entry(NamedTuple):
    """One evaluation, in the contest for the best."""

    step: int
    value: float  # the mean over the seeds
    contest: dict[str, Any]  # what was measured. Values compare only where this is the same


def entry(step: int, results: Mapping[str, Any], evaluation: Mapping[str, Any], metric: str) -> Entry:
    """From `results` by opponent, and the run's stored settings under `eval`. Without that metric, its value is NaN."""
    opponent = evaluation["opponents"][0]
    contest = {
        "metric": metric,
        "opponent": opponent,
        "env": evaluation.get("env"),
        "greedy": bool(evaluation.get("greedy")),
    }
    return Entry(step, results.get(opponent, {}).get(metric, math.nan), contest)


def best(folder: RunFolder) -> Entry | None:
    """`None` if there has been no evaluation."""
    for step in reversed(checkpoints.steps_in(folder.checkpoints)):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            noted = json.loads(folder.read_results(folder.checkpoints / str(step) / MARK))
            return Entry(step, float(noted["value"]), noted["contest"])
    return None


def wins(folder: RunFolder, now: Entry) -> bool:
    """Of equals the later is better, if it has been saved anyway."""
    so_far = best(folder)
    if so_far is None or so_far.contest != now.contest:
        return math.isfinite(now.value)
    is_saved = now.step in checkpoints.steps_in(folder.checkpoints)
    return now.value > so_far.value or (now.value == so_far.value and is_saved)


def mark(folder: RunFolder, now: Entry) -> None:
    """Make a saved step the best. The winner of another contest, from before a resume changed it, stays for good."""
    so_far = best(folder)
    if so_far and so_far.contest != now.contest:
        checkpoints.pin(folder.checkpoints / str(so_far.step))
    folder.replace(f"checkpoints/{now.step}/{MARK}", (json.dumps(now._asdict(), indent=2) + "\n").encode())


def keep_finished(folder: RunFolder, step: int, metric: str) -> None:
    """If the run finished at `step`, let that checkpoint and its results outlast an extension."""
    summary = folder.read_summary()
    if summary.get("status") not in (COMPLETE, TARGET) or summary.get("steps") != step:
        return
    folder.write_summary(summary, f"checkpoints/{step}")
    checkpoints.pin(folder.checkpoints / str(step))
    last = entry(step, summary["eval"], folder.read_config()["eval"], metric)
    if best(folder) is None and wins(folder, last):  # a run of an earlier format has marked none
        mark(folder, last)


def prune(folder: RunFolder, latest: int) -> None:
    so_far = best(folder)
    checkpoints.prune(folder.checkpoints, latest, so_far.step if so_far else None)

"""Training many runs, each in a folder that already holds its settings: in this process, or by a sweep's launcher."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jaxmarl.base.errors import InputError, RunError
from jaxmarl.base.files import flattened
from jaxmarl.base.options import changed
from jaxmarl.base.user_code import is_unnamed
from jaxmarl.config import composing, continuing
from jaxmarl.config.config import Config
from jaxmarl.evaluation.evaluator import Results
from jaxmarl.experiments.results import comparable
from jaxmarl.machine import devices
from jaxmarl.machine.cluster import Cluster
from jaxmarl.storage.folder import CONFIG, RunFolder
from jaxmarl.storage.locks import is_lock_file
from jaxmarl.storage.writing import DRAFT, writing_to
from jaxmarl.training import signals
from jaxmarl.training.launch import remember
from jaxmarl.training.launchers import Launcher
from jaxmarl.training.loop import Loop
from jaxmarl.training.plan import Plan, checked_learner
from jaxmarl.views.display import Display
from jaxmarl.views.tally import Tally

JOB = [sys.executable, "-m", "jaxmarl.experiments.job"]


@dataclass(frozen=True)
class Workplace:
    """Where runs are trained, and what is shown of them."""

    launcher: Launcher | None = None
    signals: Sequence[int] = field(default_factory=signals.ctrl_c_if_unclaimed)
    verbose: bool = True

    @property
    def hardware(self) -> devices.Hardware:
        return self.launcher.hardware if self.launcher else devices.hardware_of(devices.available(None))

    def composed(self, given: Mapping[str, Any]) -> Config:
        """The settings of one run, unless they cannot work."""
        config = composing.compose(given, self.hardware)
        if name := changed(config.run.stop, "seconds", "target", "solved", "episodes"):
            off = "false" if name == "solved" else "null"
            raise InputError(f"Runs are compared at equal budgets, so none may stop early. Make stop.{name} {off}.")
        if config.run.cluster != Cluster():
            raise InputError("Each run is one process. Leave out the cluster settings.")
        if self.launcher and any(map(is_unnamed, flattened(config.as_data()).values())):
            raise InputError("A launcher's jobs cannot import what a script made. Move it into a module.")
        checked_learner(config)
        return config

    def launch(self, kind: str, runs: Sequence[Path], folder: Path) -> None:
        """Start a job of that `kind` for each run, and wait for them all."""
        assert self.launcher
        if runs:
            self.launcher.run([[*JOB, kind, str(run.resolve())] for run in runs], folder / "launcher")


@contextlib.contextmanager
def holding(path: Path, manifest: str) -> Iterator[RunFolder]:
    """Lock a folder that is new, empty, or already has that `manifest`."""
    folder = RunFolder(path)
    with writing_to(path):
        folder.path.mkdir(parents=True, exist_ok=True)
        names = {each.name for each in folder.path.iterdir() if not is_lock_file(each.name)} - {manifest + DRAFT}
    if names and manifest not in names:
        raise InputError(f"{path} is already in use, and has no {manifest}. Choose a new or empty run_dir.")
    folder.lock()
    try:
        yield folder
    finally:
        folder.unlock()


def write_json(folder: RunFolder, name: str, data: Any) -> None:
    folder.replace(name, (json.dumps(data, indent=2) + "\n").encode())


def check_unchanged(path: Path, config: Config) -> None:
    """Refuse to take a stored run for one with these settings, if it had others."""
    if not (path / CONFIG).exists():
        return
    old, new = (_experiment(each) for each in (RunFolder(path).read_config(), config.as_data()))
    if differing := [key for key in old if key in new and old[key] != new[key]]:
        key = differing[0]
        raise InputError(f"{path} was trained with {key}={old[key]}, and not {new[key]}. Choose another run_dir.")


def prepare(path: Path, config: Config) -> None:
    """Write a run's settings, unless it has them."""
    if not (path / CONFIG).exists():
        folder = RunFolder(path)
        if not folder.claim(config.as_data()):
            raise InputError(f"{path} holds other files, and no {CONFIG}. Move them away.")
        folder.unlock()
    remember(config, path)


def train(
    path: Path, heeded: Sequence[int], tally: Tally, on_evaluation: Callable[[int, Results], None] | None = None
) -> dict[str, Any]:
    """Continue the run at `path` to its end, and return its summary. An exception from `on_evaluation` abandons it."""
    began = time.perf_counter()
    folder = RunFolder(path)
    hardware = devices.hardware_of(devices.available(continuing.launch_settings({}, folder).devices))
    plan = Plan.of(continuing.continued(folder, {"trust": True}, hardware))  # it was trusted when it was prepared
    loop = Loop(plan, resume=True, began=began)
    summary = loop.train(_Reporter(plan.total_steps, tally, on_evaluation), heeded)
    if loop.stopped_by:
        raise signals.Stopped(loop.stopped_by)
    return summary


def cause_of(error: Exception) -> str:
    """One line."""
    is_ours = isinstance(error, InputError | RunError)
    return f"{'' if is_ours else f'{type(error).__name__}: '}{error}".strip().partition("\n")[0]


class _Reporter(Display):
    """Passes one run's progress on to the display of them all."""

    def __init__(self, total_steps: int, tally: Tally, on_evaluation: Callable[[int, Results], None] | None):
        super().__init__(total_steps, silent=True)
        self._tally = tally
        self._on_evaluation = on_evaluation

    def trained(self, steps: int, steps_per_second: float) -> None:
        self._steps = steps
        self._tally.advanced(steps / self._total)

    def evaluated(self, results: Results) -> None:  # type: ignore[override]
        if self._on_evaluation:
            self._on_evaluation(self._steps, results)


def _experiment(settings: Mapping[str, Any]) -> dict[str, Any]:
    return comparable({key: settings.get(key) for key in (*continuing.FIXED_IN_A_RUN, "steps", "eval")})

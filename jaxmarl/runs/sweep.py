"""Sweeps: a run for each combination of values, started by one of Hydra's launchers.

Every run's folder and settings are written first, and a job is `train resume=FOLDER` in a process of its own. So a
job that is requeued, or a whole sweep that is resumed, goes on from where it was.
"""

import itertools
import json
import math
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.errors import HydraException

from jaxmarl.options import InputError
from jaxmarl.runs import display
from jaxmarl.runs.arguments import choices, hydra_call, parse, split
from jaxmarl.runs.composing import ONE_CPU, compose
from jaxmarl.runs.config import Config
from jaxmarl.runs.continuing import continued
from jaxmarl.runs.fitting import Hardware
from jaxmarl.runs.folder import COMPLETE, SWEEP, RunFolder, fresh_paths, runs_of_sweep
from jaxmarl.runs.formats import FORMAT_VERSION
from jaxmarl.runs.launchers import Launcher
from jaxmarl.runs.plan import checked_learner
from jaxmarl.runs.settings import ALONE, Cluster

MAX_RUNS = 1000
UNFINISHED = "unfinished"
TRAIN = [sys.executable, "-m", "jaxmarl.train"]


def expand(arguments: Sequence[str], text_keys: Collection[str]) -> list[tuple[dict[str, str], list[str]]]:
    """For each run, the values that are swept over, and its own arguments."""
    pairs = (split(argument, text_keys) for argument in arguments)
    values = {key: _choices(key, text, key in text_keys) for key, text in pairs}
    if math.prod(map(len, values.values())) > MAX_RUNS:
        raise InputError(f"This sweep is over the limit of {MAX_RUNS:,} runs. Give fewer values.")
    runs = [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]
    return [
        (
            {key: text if key in text_keys else _label(text) for key, text in run.items() if len(values[key]) > 1},
            [f"{key}={text}" for key, text in run.items()],
        )
        for run in runs
    ]


@dataclass(frozen=True)
class Sweep:
    path: Path
    steps: int = 0  # that a resume asks of every run
    notes: tuple[str, ...] = ()  # on what was chosen for the runs of a new one

    @classmethod
    def create(
        cls, arguments: Sequence[str], text_keys: Collection[str], groups: Collection[str], hardware: Hardware = ONE_CPU
    ) -> "Sweep":
        """Check every run's settings on a job's `hardware`, and then make a folder for each inside a new one."""
        combinations = expand(arguments, (*text_keys, *groups))
        runs = [
            (values, _checked(compose(parse(each, text_keys, groups), hardware), hardware))
            for values, each in combinations
        ]
        settings = runs[0][1].run
        paths = fresh_paths("sweep") if settings.run_dir is None else [Path(settings.run_dir)]
        folder = next((folder for folder in map(RunFolder, paths) if folder.claim(None)), None)
        if folder is None:
            raise InputError(f"{settings.run_dir} is already in use. Choose a new or empty run_dir.")
        swept = {_name(number, len(runs), values): values for number, (values, _) in enumerate(runs)}
        for name, (_, config) in zip(swept, runs, strict=True):
            run = RunFolder(folder.path / name)
            run.claim(config.as_data())
            run.unlock()
        folder.replace(SWEEP, json.dumps({"format_version": FORMAT_VERSION, "runs": swept}, indent=2).encode())
        folder.unlock()
        notes = (note for _, config in runs for note in (_scale_of(config, hardware), *config.notes))
        return cls(folder.path, notes=tuple(dict.fromkeys(notes)))

    @classmethod
    def resume(cls, path: Path, overrides: Mapping[str, Any], hardware: Hardware) -> "Sweep":
        configs = [_checked(continued(RunFolder(run), overrides, hardware), hardware) for run in runs_of_sweep(path)]
        return cls(path, min((config.run.steps for config in configs if "steps" in overrides), default=0))

    @property
    def runs(self) -> dict[Path, dict[str, str]]:
        return runs_of_sweep(self.path)

    def launch(self, launcher: Launcher, arguments: Sequence[str] = ()) -> None:
        """Continue every run with `arguments`, and wait for them all. Their code was trusted when they were checked."""
        commands = [[*TRAIN, *arguments, "trust=true", f"resume={path.resolve()}"] for path in self.runs]
        launcher.run(commands, self.path / "launcher")

    def statuses(self) -> list[str]:
        return [self._summary(path).get("status", UNFINISHED) for path in self.runs]

    def comparison(self) -> str:
        rows = []
        for path, values in self.runs.items():
            summary = self._summary(path)
            row = {"run": path.name, **values, "status": summary.get("status", UNFINISHED)}
            if summary:
                row |= {"trained": f"{summary['steps']:,}", "steps/s": f"{summary['steps_per_second']:,.0f}"}
            for opponent, result in summary.get("eval", {}).items():
                name = display.headline(result)
                column = name.replace("_", " ") + f" vs {opponent}" * (opponent != ALONE)
                row[column] = display.with_interval(result, name)
            rows.append(row)
        columns = list(dict.fromkeys(column for row in rows for column in row))
        return display.table([columns, *([row.get(column, "") for column in columns] for row in rows)])

    def _summary(self, path: Path) -> dict[str, Any]:
        """Empty for a run that has not ended, or whose extension failed before it began."""
        summary = RunFolder(path).read_summary()
        return {} if summary.get("status") == COMPLETE and summary["steps"] < self.steps else summary


def _scale_of(config: Config, hardware: Hardware) -> str:
    """A job's own first line may go to a file."""
    size = f"size={config.run.size}" if config.run.size else "its own sizes"
    place = f"{config.device_count} x GPU" if hardware.is_accelerator else "a CPU"
    return f"A run is fitted to {place}, with {size}."


def _checked(config: Config, hardware: Hardware) -> Config:
    if config.run.cluster != Cluster():
        raise InputError("Each run of a sweep is one process. Leave out the cluster settings.")
    if hardware.is_accelerator and config.device_count > hardware.devices:
        raise InputError(
            f"devices={config.device_count}, but each job of this sweep has {hardware.devices}. Ask for fewer."
        )
    checked_learner(config)
    return config


def _choices(key: str, text: str, is_text: bool) -> list[str]:
    if is_text:
        whole = key == "run_dir" or text[0] in "[{'\""
        return [text] if whole else text.split(",")
    listed = choices(key, text)
    override = hydra_call(key, text) if len(listed) == 1 else None
    if override is None or not override.is_sweep_override():
        return listed
    try:
        values = list(itertools.islice(override.sweep_string_iterator(), MAX_RUNS + 1))
    except (HydraException, ValueError):
        values = []
    if not values:
        raise InputError(f"'{key}={text}' lists no values. Write a,b,c or range(start,stop).")
    return values


def _label(text: str) -> str:
    """A rate has one name in folders and tables, however it was typed."""
    return str(float(text)) if re.fullmatch(r"\d+(\.\d*)?[eE][-+]?\d+", text) else text


def _name(number: int, count: int, values: Mapping[str, str]) -> str:
    parts = [f"{number:0{len(str(count - 1))}}", *(f"{key.split('.')[-1]}-{text}" for key, text in values.items())]
    return re.sub(r"[^\w.-]+", "-", "_".join(parts))[:80]

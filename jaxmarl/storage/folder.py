"""A run's folder: config.yaml, metrics.jsonl, summary.json and checkpoints/. One process at a time may write in it."""

import contextlib
import itertools
import json
import math
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from jaxmarl.base.errors import InputError
from jaxmarl.base.files import read_yaml, to_yaml, user_path
from jaxmarl.storage import session, trust
from jaxmarl.storage.formats import FORMAT_VERSION, upgraded, upgraded_results
from jaxmarl.storage.locks import Lock, is_lock_file
from jaxmarl.storage.writing import DRAFT, write_through, write_whole

CONFIG = "config.yaml"
METRICS = "metrics.jsonl"
SUMMARY = "summary.json"
MARK = "best.json"  # in each checkpoint that was the best so far
REPLAY = "replay.html"
SWEEP = "sweep.json"  # in the folder that holds a sweep's runs
# The values of a summary's `status`.
COMPLETE = "complete"
TARGET = "target"
TIME_LIMIT = "time_limit"
INTERRUPTED = "interrupted"


def fresh_paths(name: str) -> Iterator[Path]:
    """Names for a new folder under `runs/`, to be tried in turn."""
    name = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    return (Path("runs", f"{name}-{copy}" if copy else name) for copy in itertools.count())


def run_that_holds(path: Path, settings: Mapping[str, Any]) -> Path | None:
    """The folder, if the file at `path` came with a run, and is not one that the user wrote."""
    path = path.resolve()
    is_stored = path.name == CONFIG and "format_version" in settings
    return path.parent if is_stored or (path.parent / METRICS).exists() or (path.parent / SUMMARY).exists() else None


def read_metrics(path: Path) -> list[dict[str, Any]]:
    return list(each_line(path))


def each_line(path: Path) -> Iterator[dict[str, Any]]:
    """Of a .jsonl file. Any that is not a JSON object with a `step` is skipped."""
    version = _stored_version(path.parent) if path.name == METRICS else None
    with path.open("rb") as file:
        lines = (raw for line in file for raw in upgraded_results(line, version).splitlines())
        yield from filter(None, map(_parsed, lines))


def runs_of_sweep(path: Path) -> dict[Path, dict[str, str]]:
    """The folder of each run, and its swept values."""
    try:
        return {path / name: dict(values) for name, values in json.loads((path / SWEEP).read_bytes())["runs"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} has no readable {SWEEP}. Give the folder that train -m made, or one run's.") from None


class RunFolder:
    def __init__(self, path: str | Path):
        self.path = user_path(path)
        self.checkpoints = self.path / "checkpoints"
        self._lock: Lock | None = None

    def claim(self, config: Mapping[str, Any] | None) -> bool:
        """Lock the folder and write `config`, if it is new, empty, or holds only these very settings."""
        with self._writing():
            if not self._is_unused(config):
                return False
            self.path.mkdir(parents=True, exist_ok=True)
            if not (self._try_lock() and self._is_unused(config)):
                self.unlock()
                return False
        if config:
            self.write_config(config)
        return True

    def lock(self) -> None:
        with self._writing():
            if not self._try_lock():
                raise InputError(f"Another process is training in {self.path}. Wait for it to end, or stop it.")

    def unlock(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None

    def check_lock(self) -> None:
        """Before a write: refuse it, if the folder has gone to another process."""
        if self._lock and not self._lock.is_held():
            raise InputError(
                f"{self.path} was removed, or taken over by another process while this one stood still. "
                "If no other is training there, continue with resume=."
            )

    def give_up(self) -> None:
        """Free a folder in which nothing was trained, for a run with other settings."""
        self.check_lock()
        for tracker in ("tensorboard", "wandb"):
            shutil.rmtree(self.path / tracker, ignore_errors=True)
        (self.path / CONFIG).unlink(missing_ok=True)

    def had_a_checkpoint(self) -> bool:
        """Whether the logs go further than a run can without saving."""
        lines = read_metrics(self.path / METRICS) if (self.path / METRICS).exists() else []
        first_save = self.read_config().get("checkpoint", {}).get("every", math.inf)
        return bool(self.read_summary()) or any(line["step"] >= float(first_save) for line in lines)

    def read_config(self) -> dict[str, Any]:
        if os.path.isfile(self.path / SWEEP):
            raise InputError(
                f"{self.path} is a sweep. Give one of its runs, such as {next(iter(runs_of_sweep(self.path)))}"
            )
        if not os.path.exists(self.path):
            meant = f"Did you mean {'runs' / self.path}?" if os.path.isdir("runs" / self.path) else "Check its name."
            raise InputError(f"{self.path} is not a run's folder: there is no such folder. {meant}")
        if not os.path.isfile(self.path / CONFIG):
            raise InputError(f"{self.path} is not a run's folder: it has no {CONFIG}. Give the folder that train made.")
        return upgraded(read_yaml(self.path / CONFIG))

    def config_to_run(self, trusted: bool) -> dict[str, Any]:
        """`read_config`, for a caller that will import the code that it names."""
        config = session.with_objects(self.read_config(), self.path)
        trust.check(config, self.path, trusted)
        return config

    def write_config(self, config: Mapping[str, Any]) -> None:
        self._upgrade_results()  # while the old settings still say which format those have
        trust.record(config, self.path)
        self.replace(CONFIG, to_yaml(config).encode())

    def read_summary(self) -> dict[str, Any]:
        """Empty if the run has not ended."""
        try:
            return dict(json.loads(self.read_results(self.path / SUMMARY)))
        except (OSError, ValueError, TypeError):
            return {}

    def read_results(self, path: Path) -> bytes:
        """The JSON in one of the run's files, in today's format."""
        return upgraded_results(path.read_bytes(), _stored_version(self.path))

    def write_summary(self, summary: Mapping[str, Any], within: str = ".") -> None:
        self.replace(f"{within}/{SUMMARY}", (json.dumps(summary, indent=2) + "\n").encode())

    def append(self, name: str, lines: Iterable[Mapping[str, Any]]) -> None:
        with self._writing(), (self.path / name).open("ab") as file:
            write_through(file, "".join(json.dumps(line) + "\n" for line in lines).encode())

    def rewind(self, step: int, records: Iterable[str] = ()) -> list[dict[str, Any]]:
        """Drop the summary, the replay, the metrics from `step` on, and a line cut short. Returns those that stay.

        The files of `records` are written before their step's checkpoint, so they are dropped only after `step`.
        """
        self.check_lock()
        for name in (SUMMARY, REPLAY):
            (self.path / name).unlink(missing_ok=True)
        for path in (self.path / name for name in records if (self.path / name).exists()):
            with self._writing(), path.open("r+b") as file:
                kept = itertools.takewhile(
                    lambda raw: raw.endswith(b"\n") and _parsed(raw).get("step", 0) <= step, file
                )
                file.truncate(sum(map(len, kept)))
        if not (self.path / METRICS).exists():
            return []
        whole = (self.path / METRICS).read_bytes().split(b"\n")[:-1]
        self.replace(METRICS, b"".join(raw + b"\n" for raw in whole if _parsed(raw).get("step", -1) < step))
        return read_metrics(self.path / METRICS)

    def replace(self, name: str, content: bytes) -> None:
        with self._writing():
            write_whole(self.path / name, content)

    def _upgrade_results(self) -> None:
        if _stored_version(self.path) in (None, FORMAT_VERSION):
            return
        marks = [path for name in (SUMMARY, MARK) for path in self.checkpoints.glob(f"*/{name}")]
        for path in filter(Path.is_file, [self.path / METRICS, self.path / SUMMARY, *marks]):
            if (text := self.read_results(path)) != path.read_bytes():
                self.replace(str(path.relative_to(self.path)), text)

    def _is_unused(self, config: Mapping[str, Any] | None) -> bool:
        if not self.path.is_dir():
            return not self.path.exists()
        names = {path.name for path in self.path.iterdir() if not is_lock_file(path.name)} - {CONFIG + DRAFT}
        if config and names == {CONFIG}:
            return (self.path / CONFIG).read_bytes() == to_yaml(config).encode()
        return not names

    def _try_lock(self) -> bool:
        lock = Lock(self.path)
        self._lock = lock if lock.acquire() else None
        return self._lock is not None

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.check_lock()
            yield
        except OSError as error:
            advice = (
                "Fix that, then continue with resume=" if os.path.exists(self.checkpoints) else "Choose another run_dir"
            )
            raise InputError(f"Cannot write in {self.path}: {error.strerror}. {advice}.") from None


def _stored_version(run: Path) -> Any:
    """The format of a run's settings. `None` if it has none that can be read: its results are of use all the same."""
    try:
        return read_yaml(run / CONFIG).get("format_version")
    except InputError:
        return None


def _parsed(raw: bytes) -> dict[str, Any]:
    try:
        line = json.loads(raw)
    except (ValueError, RecursionError):
        return {}
    return line if isinstance(line, dict) and type(line.get("step")) is int else {}

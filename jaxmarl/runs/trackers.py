"""Copies of metrics.jsonl for TensorBoard and Weights & Biases, which are extras."""

import secrets
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from jaxmarl.options import InputError
from jaxmarl.outside import require
from jaxmarl.runs.settings import Logging

Line = Mapping[str, Any]


class Tracker(Protocol):
    def write(self, line: Line) -> None: ...

    def close(self) -> None: ...


def check_installed(settings: Logging) -> None:
    for package in ("tensorboard", "wandb"):
        if getattr(settings, package):
            require(package, f"log.{package}")


def start(settings: Logging, folder: Path, config: Mapping[str, Any], history: Sequence[Line]) -> list[Tracker]:
    """The trackers that `settings` ask for, brought up to date with a resumed run's `history`."""
    trackers: list[Tracker] = []
    if settings.tensorboard:
        trackers.append(_TensorBoard(folder / "tensorboard", history))
    if settings.wandb:
        trackers.append(_WandB(settings.wandb_project, folder, config, history))
    return trackers


class _TensorBoard:
    def __init__(self, folder: Path, history: Sequence[Line]):
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        # The old files may hold steps that a resumed run takes again.
        for path in folder.glob("events.out.tfevents.*"):
            path.unlink()
        self._writer = EventFileWriter(str(folder))
        for line in history:
            self.write(line)

    def write(self, line: Line) -> None:
        from tensorboard.compat.proto import event_pb2, summary_pb2

        values = [{"tag": name, "simple_value": value} for name, value in line.items() if name != "step"]
        summary = summary_pb2.Summary(value=values)
        self._writer.add_event(event_pb2.Event(wall_time=time.time(), step=line["step"], summary=summary))
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()


class _WandB:
    def __init__(self, project: str, folder: Path, config: Mapping[str, Any], history: Sequence[Line]):
        import wandb

        id_file = folder / "wandb" / "id"  # so that a resumed run continues the same one there
        id_file.parent.mkdir(exist_ok=True)
        if not id_file.exists():
            id_file.write_text(secrets.token_hex(8))
        try:
            self._run = wandb.init(
                project=project,
                name=folder.resolve().name,
                id=id_file.read_text(),
                resume="allow",
                dir=folder,
                settings=wandb.Settings(console="off", quiet=True),
            )
        except wandb.Error as error:
            raise InputError(
                f"Weights & Biases did not start: {error} To log locally, set WANDB_MODE=offline."
            ) from None
        self._run.config.update(dict(config), allow_val_change=True)
        self._next_step = self._run.step
        for line in history:
            self.write(line)

    def write(self, line: Line) -> None:
        if line["step"] >= self._next_step:
            self._run.log({name: value for name, value in line.items() if name != "step"}, line["step"], commit=True)

    def close(self) -> None:
        self._run.finish()

"""A run's folder: config.yaml, metrics.jsonl, summary.json and checkpoints/."""

import contextlib
import itertools
import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from jaxmarl.files import read_yaml
from jaxmarl.options import InputError
from jaxmarl.runs.config import Config, short_name


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def create(cls, config: Config) -> "RunFolder":
        """Claim `run_dir`, which must be new or empty, or else a new folder under `runs/`."""
        if config.run.run_dir is not None:
            folder = cls(Path(config.run.run_dir).expanduser())
            if not folder._claim(config):
                raise InputError(f"{folder.path} is already in use. Choose a new or empty run_dir.")
            return folder
        name = f"{config.algo_name}-{short_name(config.env_name)}-{time.strftime('%Y%m%d-%H%M%S')}"
        folders = (cls(Path("runs", f"{name}-{copy}" if copy else name)) for copy in itertools.count())
        return next(folder for folder in folders if folder._claim(config))

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    def read_config(self) -> dict[str, Any]:
        if not self._config.is_file():
            raise InputError(
                f"{self.path} is not a run's folder: it has no config.yaml. Give the folder that train made."
            )
        return read_yaml(self._config)

    def append_metrics(self, line: Mapping[str, Any]) -> None:
        with self._writing(), (self.path / "metrics.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    def write_summary(self, summary: Mapping[str, Any]) -> None:
        with self._writing():
            draft = self.path / "summary.json.part"
            draft.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
            draft.replace(self.path / "summary.json")

    def release(self) -> None:
        """Give up a folder in which nothing was trained, so that the same command can be run again."""
        self._config.unlink(missing_ok=True)

    @property
    def _config(self) -> Path:
        return self.path / "config.yaml"

    def _claim(self, config: Config) -> bool:
        with self._writing():
            if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
                return False
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                # Only one of two runs that race for the folder can create this file.
                with self._config.open("x", encoding="utf-8") as file:
                    yaml.safe_dump(
                        config.as_data(), file, sort_keys=False, default_flow_style=False, allow_unicode=True
                    )
            except FileExistsError:
                return False
        return True

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot write in {self.path}: {error.strerror}. Choose another run_dir.") from None

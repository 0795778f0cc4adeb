"""A folder of runs by the standard protocol, each known by its algorithm, its task and its seed."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl.base.errors import InputError, RunError
from jaxmarl.config.config import Config
from jaxmarl.experiments import fingerprints, protocol, running
from jaxmarl.experiments.running import Workplace
from jaxmarl.storage.formats import FORMAT_VERSION, check_format
from jaxmarl.views import display
from jaxmarl.views.tally import Tally

MANIFEST = "suite.json"


class Cell(NamedTuple):
    algorithm: str
    task: str
    seed: int

    @property
    def place(self) -> str:
        """Within the folder."""
        names = (re.sub(r"[^\w-]+", "-", name)[:80].lower() for name in (self.algorithm, self.task))
        return "/".join([*names, f"seed-{self.seed}"])

    def __str__(self) -> str:
        return f"{self.algorithm} on {self.task}, seed {self.seed}"


def cells_in(folder: Path) -> list[Cell]:
    """All that have been asked for there."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_format(manifest["format_version"], f"{folder} has")
        return [Cell(str(run["algorithm"]), str(run["task"]), int(run["seed"])) for run in manifest["runs"]]
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{folder / MANIFEST} cannot be read. Restore it, or choose another folder.") from None


def fill(path: Path, configs: Mapping[Cell, Config], workplace: Workplace) -> None:
    """Train and evaluate whichever of these runs the folder lacks. One that fails does not hold up the rest."""
    with running.holding(path, MANIFEST) as folder:
        cells = list(dict.fromkeys([*(cells_in(folder.path) if (folder.path / MANIFEST).exists() else []), *configs]))
        _check_places(cells)
        paths = {cell: folder.path / cell.place for cell in configs}
        for cell, config in configs.items():
            running.check_unchanged(paths[cell], config)
        one_of_each = {cell._replace(seed=0): config for cell, config in configs.items()}
        code = {
            f"{name}, of {cell.algorithm},": digest
            for cell, config in one_of_each.items()
            for name, digest in fingerprints.of(config).items()
        }
        manifest = {"format_version": FORMAT_VERSION, "runs": [cell._asdict() for cell in cells]}
        running.write_json(folder, MANIFEST, manifest)
        fingerprints.check_and_record(folder, code)
        for cell, config in configs.items():
            running.prepare(paths[cell], config)

        missing = [cell for cell in configs if protocol.absolute(paths[cell]) is None]
        with Tally(len(missing), silent=not workplace.verbose) as tally:
            tally.note(f"{len(configs) - len(missing)} of {len(configs)} runs are done, in {folder.path}")
            for note in dict.fromkeys(note for cell in missing for note in configs[cell].notes):
                tally.note(note)
            if workplace.launcher:
                workplace.launch("run", [paths[cell] for cell in missing], folder.path)
            outcomes = {cell: _outcome(cell, paths[cell], workplace, tally) for cell in missing}
    if failed := {cell: cause for cell, cause in outcomes.items() if cause}:
        cell, cause = next(iter(failed.items()))
        raise RunError(
            f"{len(failed)} of {len(configs)} runs did not finish, the first being {cell}: {cause} "
            "The same command tries them again."
        )


def finish(path: Path, signals: Sequence[int], tally: Tally) -> None:
    running.train(path, signals, tally)
    protocol.evaluate_best(path)


def _outcome(cell: Cell, path: Path, workplace: Workplace, tally: Tally) -> str | None:
    """Why the run failed, if it did."""
    tally.began(str(cell))
    cause = "Its job's output says why."
    if not workplace.launcher:
        try:
            finish(path, workplace.signals, tally)
        except Exception as error:  # a NaN, too little memory, or a fault in the user's code
            cause = running.cause_of(error)
    results = protocol.absolute(path)
    tally.ended(f"{cell}: {_brief(results) if results else f'failed. {cause}'}")
    return None if results else cause


def _brief(results: Mapping[str, Any]) -> str:
    result = next(iter(results.values()))
    name = display.headline(result)
    return f"{name.replace('_', ' ')} {display.with_interval(result, name)}"


def _check_places(cells: Sequence[Cell]) -> None:
    taken: dict[str, Cell] = {}
    for cell in cells:
        if (other := taken.setdefault(cell.place, cell)) != cell:
            raise InputError(f"'{other}' and '{cell}' would share a folder. Make their names differ in a letter.")

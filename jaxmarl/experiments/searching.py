"""A search for hyperparameters, which ends by training the best again on fresh seeds."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from jaxmarl.api.objects import run_settings
from jaxmarl.base import scalars
from jaxmarl.base.console import say
from jaxmarl.base.errors import InputError, RunError
from jaxmarl.base.files import flattened, merge, nested, to_yaml, user_path
from jaxmarl.base.hints import hints_of
from jaxmarl.base.options import Count, Text, as_data, build, options
from jaxmarl.base.user_code import is_object, name_of, names_code, require
from jaxmarl.config import user_settings
from jaxmarl.config.config import Config
from jaxmarl.evaluation import intervals
from jaxmarl.experiments import fingerprints, grid, protocol, ranges, running, trials
from jaxmarl.experiments.running import Workplace
from jaxmarl.experiments.trials import MANIFEST, Trial
from jaxmarl.storage import trust
from jaxmarl.storage.folder import CONFIG, RunFolder
from jaxmarl.storage.formats import FORMAT_VERSION
from jaxmarl.training.claiming import pair_name
from jaxmarl.training.plan import stop_metric
from jaxmarl.views import display
from jaxmarl.views.tally import Tally

BEST = "best.yaml"
PROBES = 8  # random points, of which one must be accepted before a search begins


@options
class Request:
    """The settings of the `search` command."""

    trials: Annotated[Count, Field(le=10_000)] = 40
    """Number of trials in all."""
    retrain: Annotated[Count, Field(le=1000)] = 5
    """Number of fresh seeds on which the best settings are trained again, for the figure that is reported."""
    prune: bool = True
    """Whether to stop a trial that is behind the median of the finished ones."""
    parallel: Annotated[Count, Field(le=1000)] = 1
    """Number of trials that are handed to a launcher at once."""
    run_dir: Text | None = None
    """The search's folder, in which it goes on if it has begun. By default it is named after the pair, in runs/."""


def search(
    algo: Any = None, env: Any = None, *, settings: Mapping[str, Any] | None = None, verbose: bool = True, **more: Any
) -> dict[str, Any]:
    """Tune hyperparameters with Optuna, as `python -m jaxmarl.search` does. Called again, it goes on where it was.

    Args:
        algo: as `fit` takes it.
        env: likewise.
        settings: as `fit` takes them, with text for the ranges, as in `{"algo.lr": "loguniform(1e-4,1e-2)"}`.
        verbose: show the progress and the result.
        **more: `trials`, `retrain`, `prune`, `run_dir` and `resume`; and what `fit` takes, such as `steps` and `loss`.

    Returns:
        The `best` trial's settings as text, the path of their `config` file, the `metric`, the `result` of the fresh
        seeds as an evaluation gives it, and the `folder` of those runs.
    """
    given = flattened(run_settings(algo, env, settings, more))
    space = {key: text for key, text in given.items() if key.startswith("algo.") and ranges.is_range(key, text)}
    fixed = nested(pair for pair in given.items() if pair[0] not in space)
    return run(fixed, space, Workplace(verbose=verbose))


def run(given: Mapping[str, Any], space: Mapping[str, str], workplace: Workplace) -> dict[str, Any]:
    require("optuna", "A search")
    if "resume" in given:
        given, space = _resumed(given, space)
    request = build(Request, {key: value for key, value in given.items() if key in hints_of(Request)})
    fixed = user_settings.read({key: value for key, value in given.items() if key not in hints_of(Request)}).values
    _check(fixed, space, request, workplace)
    config = _any_config(fixed, space, workplace)
    if config.run.size:  # so that other hardware takes the same recipe
        fixed = {**fixed, "size": config.run.size}
    path = user_path(request.run_dir or Path("runs", f"search-{pair_name(config)}"))
    with running.holding(path, MANIFEST) as folder:
        study = _Search(folder, fixed, space, request, workplace, config.run.seed, stop_metric(config))
        study.record()
        fingerprints.check_and_record(folder, fingerprints.of(config) | _code_of_choices(fixed, space, workplace))
        study.check_earlier_trial()
        for note in config.notes if workplace.verbose else ():
            say(note)
        return study.retrain(study.best())


@dataclass(frozen=True)
class _Search:
    folder: RunFolder
    fixed: Mapping[str, Any]
    space: Mapping[str, str]
    request: Request
    workplace: Workplace
    seed: int
    metric: str

    @property
    def path(self) -> Path:
        return self.folder.path

    def record(self) -> None:
        """Write what is searched for, unless the folder is another search's."""
        now = json.loads(json.dumps({"settings": _plain(self.fixed), "space": dict(self.space)}))
        if (self.path / MANIFEST).exists():
            before = trials.manifest_of(self.path)
            old, new = (flattened(each["settings"]) | each["space"] for each in (before, now))
            for key in (key for key in old | new if old.get(key) != new.get(key)):
                raise InputError(
                    f"{self.path} holds a search with another {key}. Choose another run_dir, "
                    f"or go on with that one: resume={self.path}"
                )
        trust.record(_code_in(now["settings"], self.space), self.path)
        request = as_data(self.request) | {"run_dir": None}
        manifest = {"format_version": FORMAT_VERSION, **now, "metric": self.metric, "request": request}
        running.write_json(self.folder, MANIFEST, manifest)

    def check_earlier_trial(self) -> None:
        """The settings may name a file, such as a map, that has been edited since."""
        begun = (trial for trial in trials.read_all(self.path) if (trial.path(self.path) / CONFIG).exists())
        if trial := next(begun, None):
            running.check_unchanged(trial.path(self.path), _as_a_trial(self.workplace.composed(self._settings(trial))))

    def best(self) -> Trial:
        """Once every trial has ended."""
        ended = sum(trial.state != trials.RUNNING for trial in trials.read_all(self.path))
        with Tally(max(self.request.trials - ended, 0), silent=not self.workplace.verbose) as tally:
            tally.note(f"{ended} of {self.request.trials} trials are done, in {self.path}")
            while batch := self._next_batch():
                self._train(batch, tally)
        everyone = trials.read_all(self.path)
        if not (complete := [trial for trial in everyone if trial.state == trials.COMPLETE]):
            raise RunError(f"No trial finished. The first said: {everyone[0].cause} Narrow the ranges.")
        return max(complete, key=lambda trial: trial.value or 0)

    def retrain(self, best: Trial) -> dict[str, Any]:
        """The best trial's own figure is the luckiest of many, and so is not the one to report."""
        settings = self._settings(best)
        written = {key: value for key, value in _plain(settings).items() if key not in ("seed", "seeds", "devices")}
        config = protocol.following(self.workplace.composed(settings))
        self.folder.replace(BEST, to_yaml(written).encode())
        first = config.run.seed + config.run.seeds
        cells = [grid.Cell(config.algo_name, config.env_name, (first + n) % 2**32) for n in range(self.request.retrain)]
        path = trials.retrained(self.path, best.number)
        running.write_json(self.folder, trials.CHOICE, {"trial": best.number})
        grid.fill(path, {cell: protocol.with_seed(config, cell.seed) for cell in cells}, self.workplace)

        results = {cell.seed: next(iter((protocol.absolute(path / cell.place) or {}).values())) for cell in cells}
        result = intervals.over_seeds(results)
        chosen = ranges.typed(self.space, best.point)
        if self.workplace.verbose:
            say(
                f"The best is trial {best.number}: {_spelt(chosen)}\n"
                f"On {len(cells)} fresh seed{'s' * (len(cells) > 1)} its {self.metric.replace('_', ' ')} is "
                f"{display.with_interval(result, self.metric)}.\nIts settings are in {self.path / BEST}"
            )
        return {"best": chosen, "config": self.path / BEST, "metric": self.metric, "result": result, "folder": path}

    def _next_batch(self) -> list[Trial]:
        """Those that were cut off come first."""
        everyone = trials.read_all(self.path)
        if cut_off := [trial for trial in everyone if trial.state == trials.RUNNING]:
            return cut_off
        first = everyone[-1].number + 1 if everyone else 0
        numbers = range(first, first + min(self.request.parallel, self.request.trials - len(everyone)))
        return [trials.suggest(self.space, everyone, self.seed, number) for number in numbers]

    def _train(self, batch: list[Trial], tally: Tally) -> None:
        ready = [trial for trial in batch if self._prepare(trial)]
        if self.workplace.launcher:
            self.workplace.launch("trial", [trial.path(self.path) for trial in ready], self.path)
        for trial in batch:
            tally.began(f"trial {trial.number}")
            if trial in ready and not self.workplace.launcher:
                trials.finish(trial.path(self.path), self.workplace.signals, tally)
            trial = next(each for each in trials.read_all(self.path) if each.number == trial.number)
            if trial.state == trials.RUNNING:
                trials.fail(trial, self.path, RunError("Its job ended without a result."))
            outcome = trial.cause if trial.value is None else f"{self.metric.replace('_', ' ')} {trial.value:.4g}"
            tally.ended(
                f"trial {trial.number}, {_spelt(ranges.typed(self.space, trial.point))}: {trial.state}, {outcome}"
            )

    def _prepare(self, trial: Trial) -> bool:
        """Whether its settings are accepted."""
        trial.save(self.path)
        try:
            config = self.workplace.composed(self._settings(trial))
        except InputError as error:
            trials.fail(trial, self.path, error)
            return False
        path, config = trial.path(self.path), _as_a_trial(config)
        running.check_unchanged(path, config)
        running.prepare(path, config)
        return True

    def _settings(self, trial: Trial) -> dict[str, Any]:
        return merge(self.fixed, ranges.as_settings(self.space, trial.point))


def _as_a_trial(config: Config) -> Config:
    """Its weights are of no use afterwards, so it saves no more often than its recipe would."""
    watched = protocol.following(config, trials.EVALUATIONS, trials.EPISODES)
    return replace(watched, run=replace(watched.run, checkpoint=config.run.checkpoint))


def _check(fixed: Mapping[str, Any], space: Mapping[str, str], request: Request, workplace: Workplace) -> None:
    if not ranges.parameters(space):
        raise InputError(f"There is nothing to search. Give a setting a range, in quotes: {ranges.FORMS}.")
    if request.parallel > 1 and not workplace.launcher:
        raise InputError("parallel is for a launcher. Add hydra/launcher=submitit_slurm, or leave it out.")
    for key in flattened(fixed).keys() & protocol.SETTINGS if "format_version" not in fixed else ():
        raise InputError(f"A search sets {key} itself. Leave it out.")


def _any_config(fixed: Mapping[str, Any], space: Mapping[str, str], workplace: Workplace) -> Config:
    """So that a misspelt key is refused at once, and does not fail every trial."""
    for number in reversed(range(PROBES)):
        with contextlib.suppress(InputError) if number else contextlib.nullcontext():
            point = trials.suggest(space, [], 0, number).point
            return workplace.composed(merge(fixed, ranges.as_settings(space, point)))
    raise AssertionError


def _code_of_choices(fixed: Mapping[str, Any], space: Mapping[str, str], workplace: Workplace) -> dict[str, str]:
    """The fingerprints of the modules among which a search chooses."""
    found: dict[str, str] = {}
    for key, drawn in ranges.parameters(space).items():
        for name in filter(names_code, drawn.values):
            with contextlib.suppress(InputError):  # its trials will fail, and say why
                found |= fingerprints.of(_any_config(fixed, {**space, key: f"choice({name})"}, workplace))
    return found


def stored_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the search that is to be resumed, if one is."""
    return trials.manifest_of(user_path(str(given["resume"])))["settings"] if "resume" in given else {}


def _resumed(given: Mapping[str, Any], space: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    path = user_path(str(given["resume"]))
    for key in [*space, *(given.keys() - {"resume", "trust", "trials", "retrain", "prune", "parallel"})]:
        raise InputError(f"A resumed search keeps its settings. Leave out {key}, or start a new one.")
    stored = trials.manifest_of(path)
    trust.check(_code_in(stored["settings"], stored["space"]), path, trust.is_given(given))
    if stored["settings"].keys() & {"config", "trust"}:
        raise InputError(f"{path / MANIFEST} has been changed, and brings in other files. Restore it.")
    changes = {key: value for key, value in given.items() if key not in ("resume", "trust")}
    request = {key: value for key, value in stored["request"].items() if key in hints_of(Request) and key != "parallel"}
    return stored["settings"] | request | changes | {"run_dir": str(path)}, stored["space"]


def _code_in(settings: Mapping[str, Any], space: Mapping[str, str]) -> dict[str, Any]:
    """Settings for `trust`, in which a choice among modules counts too."""
    whole = nested(settings.items(), ("algo", "env"))
    return whole | {"algo": {**whole.get("algo", {}), **space}}


def _plain(value: Any) -> Any:
    """As a file can hold it."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return [_plain(each) for each in value]
    with contextlib.suppress(ValueError):
        value = scalars.guessed(value)
    return name_of(value) if is_object(value) or isinstance(value, str) else value


def _spelt(settings: Mapping[str, str]) -> str:
    return " ".join(f"{key}={text}" for key, text in settings.items())

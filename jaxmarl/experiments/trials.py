"""A search's trials. Each is a run, with a record beside it, from which Optuna's study is made anew at every turn.

So there is no database, and a search that was killed goes on as if it had not been.
"""

import json
import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from jaxmarl.base.errors import InputError
from jaxmarl.evaluation.evaluator import Results
from jaxmarl.experiments import ranges, running
from jaxmarl.storage.folder import RunFolder
from jaxmarl.storage.formats import check_format
from jaxmarl.views.tally import Tally

MANIFEST = "search.json"
TRIALS = "trials"  # the folder of their runs
CHOICE = "best.json"  # the number of the best trial so far
EVALUATIONS = 10  # in a trial
EPISODES = 256  # in each
RANDOM_TRIALS = 8  # before TPE takes over
SPARED_TRIALS = 4  # that must have finished before any is pruned
SPARED_EVALUATIONS = 3  # of each trial
# The values of a trial's `state`.
RUNNING, COMPLETE, PRUNED, FAILED = "running", "complete", "pruned", "failed"


@dataclass
class Trial:
    number: int
    point: dict[str, Any]  # by the names of `ranges.parameters`
    state: str = RUNNING
    value: float | None = None
    evaluations: dict[str, float] = field(default_factory=dict)  # by their number
    cause: str | None = None  # of a failure

    def path(self, search: Path) -> Path:
        return search / TRIALS / f"{self.number:03}"

    def save(self, search: Path) -> None:
        (search / TRIALS).mkdir(exist_ok=True)
        running.write_json(RunFolder(search), f"{TRIALS}/{self.number:03}.json", asdict(self))


class _Hopeless(Exception):
    pass


def manifest_of(search: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((search / MANIFEST).read_bytes())
        version = manifest["format_version"]
        manifest = {key: dict(manifest[key]) for key in ("settings", "space", "request")} | {
            "metric": manifest["metric"]
        }
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{search} has no readable {MANIFEST}. Give the folder that search made.") from None
    check_format(version, f"{search} has")
    return manifest


def retrained(search: Path, number: int | None = None) -> Path:
    """The folder of a trial's fresh seeds; by default the best's, since an extended search may have had several."""
    try:
        number = int(json.loads((search / CHOICE).read_bytes())["trial"]) if number is None else number
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{search / CHOICE} cannot be read. Give the search its command again.") from None
    return search / "retrained" / f"{number:03}"


def read_all(search: Path) -> list[Trial]:
    trials = []
    for path in (search / TRIALS).glob("*.json"):
        try:
            trials.append(Trial(**json.loads(path.read_bytes())))
        except (OSError, ValueError, TypeError):
            raise InputError(f"{path} is not a trial's record. Restore it, or remove it with its folder.") from None
    return sorted(trials, key=lambda trial: trial.number)


def suggest(space: Mapping[str, str], earlier: Sequence[Trial], seed: int, number: int) -> Trial:
    """The next trial, by TPE (Bergstra et al. 2011)."""
    import optuna

    sampler = optuna.samplers.TPESampler(seed=hash((seed, number)) % 2**32, n_startup_trials=RANDOM_TRIALS)
    return Trial(number, _study(space, earlier, sampler=sampler).ask(_distributions(space)).params)


def finish(path: Path, signals: Sequence[int], tally: Tally) -> Trial:
    """Train the trial whose run is at `path` until it ends, fails or is pruned, and record which."""
    search = path.parents[1]
    manifest = manifest_of(search)
    everyone = read_all(search)
    trial = next(each for each in everyone if each.path(search) == path)
    settings = RunFolder(path).read_config()

    def on_evaluation(steps: int, results: Results) -> None:
        value = next(iter(results.values()))[manifest["metric"]]
        if not math.isfinite(value):
            raise FloatingPointError(f"its {manifest['metric']} is not finite")
        trial.value = value
        trial.evaluations[str(steps // settings["eval"]["every"])] = value
        trial.save(search)
        if manifest["request"]["prune"] and steps < settings["steps"] and _is_hopeless(manifest, everyone, trial):
            raise _Hopeless

    try:
        summary = running.train(path, signals, tally, on_evaluation)
        trial.value = next(iter(summary["eval"].values()))[manifest["metric"]]
        trial.state = COMPLETE
    except _Hopeless:
        trial.state = PRUNED
    except Exception as error:  # a NaN, too little memory, or a fault in the user's code at these settings
        return fail(trial, search, error)
    trial.save(search)
    shutil.rmtree(path / "checkpoints", ignore_errors=True)
    return trial


def fail(trial: Trial, search: Path, error: Exception) -> Trial:
    trial.state = FAILED
    trial.value = None
    trial.cause = running.cause_of(error)
    trial.save(search)
    return trial


def _is_hopeless(manifest: Mapping[str, Any], everyone: Sequence[Trial], trial: Trial) -> bool:
    """Whether its best so far is below the median of the finished trials at that point."""
    import optuna

    pruner = optuna.pruners.MedianPruner(SPARED_TRIALS, n_warmup_steps=SPARED_EVALUATIONS + 1)
    asked = _study(manifest["space"], everyone, pruner=pruner).ask()
    for number, value in trial.evaluations.items():
        asked.report(value, int(number))
    return bool(asked.should_prune())


def _study(space: Mapping[str, str], trials: Sequence[Trial], **parts: Any) -> Any:
    """With every trial that has ended. One that failed counts as the worst, so that the sampler keeps away from it."""
    import optuna

    states = optuna.trial.TrialState
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # or each new study would be announced
    study = optuna.create_study(direction="maximize", **parts)
    optuna.logging.set_verbosity(verbosity)
    for trial in (each for each in trials if each.state != RUNNING):
        record = optuna.trial.create_trial(
            state=states.COMPLETE if trial.state == COMPLETE else states.PRUNED,
            value=trial.value if trial.state == COMPLETE else None,
            params=trial.point,
            distributions=_distributions(space),
            intermediate_values={int(at): value for at, value in trial.evaluations.items() if trial.state != FAILED},
        )
        study.add_trial(record)
    return study


def _distributions(space: Mapping[str, str]) -> dict[str, Any]:
    from optuna import distributions

    def distribution(kind: str, values: tuple[Any, ...]) -> Any:
        if kind == "choice":
            return distributions.CategoricalDistribution(values)
        if kind == "randint":
            return distributions.IntDistribution(values[0], values[1])
        return distributions.FloatDistribution(values[0], values[1], log=kind == "loguniform")

    return {name: distribution(*each) for name, each in ranges.parameters(space).items()}

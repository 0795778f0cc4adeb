"""Suites: algorithms by tasks by seeds."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from jaxmarl.api.objects import as_settings, run_settings
from jaxmarl.base.errors import InputError
from jaxmarl.base.files import CONFIGS, flattened, is_yaml_path, merge, names_in, nested, read_yaml, user_path
from jaxmarl.base.options import Count, OneOrMore, Text, build, lower_case, options, unknown
from jaxmarl.config import algorithms, composing, user_settings
from jaxmarl.config.config import PRESET, SECTIONS, Config
from jaxmarl.config.settings import Seed, Size, run_setting
from jaxmarl.envs import registry
from jaxmarl.experiments import grid, protocol
from jaxmarl.experiments.grid import Cell
from jaxmarl.experiments.running import Workplace

SUITES = CONFIGS / "suite"
MAX_RUNS = 10_000
_SAME_FOR_ALL = ("env", "steps", "seed", "seeds", "run_dir")
_OF_THE_TASK = ("size", "devices", "steps")  # beside those under `env` and `eval`


def _named(env: Any) -> Any:
    return nested(env.items()) if isinstance(env, Mapping) else {"name": env}


@options
class Task:
    env: Annotated[Mapping[str, Any], BeforeValidator(_named)]
    """The environment, as `env=` takes it; or a group with its `name` and any settings."""
    steps: Count
    """Number of steps that each run trains for."""
    name: Text | None = None
    """What the report calls the task. By default it is the environment's name."""


@options
class Suite:
    """A suite's file."""

    tasks: tuple[Task, ...]
    """The tasks."""
    evaluations: Annotated[Count, Field(le=1000)] = protocol.EVALUATIONS
    """Number of evaluations in each run, at even intervals."""
    size: Size | None = None
    """The size of the recipes that its budgets suit. By default it is the usual one for the hardware."""

    def __post_init__(self) -> None:
        if not self.tasks:
            raise ValueError("there are no tasks")


@options
class Request:
    """The settings of the `suite` command."""

    tasks: Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)] | None = None
    """The names of those of the suite's tasks to run. By default they all are."""
    seeds: Count = 10
    """Number of seeds for each algorithm and task."""
    seed: Seed = 0
    """The first of those seeds."""
    run_dir: Text | None = None
    """The folder of the runs, which may hold some already. By default it is the suite's name, in runs/."""


def run_suite(
    suite: Any, algos: Any, *, settings: Mapping[str, Any] | None = None, verbose: bool = True, **more: Any
) -> Path:
    """Train algorithms on a suite's tasks by the standard protocol, as `python -m jaxmarl.suite` does.

    Called again, it does only what is missing.

    Args:
        suite: the name of one of ours, the path of a YAML file, or such a file's contents as a dict.
        algos: a list, or a dict by the names that the report is to use. Each is what `fit` takes as `algo`, the path
            of a settings file, or a dict of settings such as `{"algo": "mappo", "algo.loss": my_loss}`.
        settings: any that hold for every run, as `fit` takes them.
        verbose: show the progress.
        **more: `seeds`, `seed`, `tasks` and `run_dir`; and settings that need no dot, such as `steps` and `size`.

    Returns:
        The folder, for `report`.

    Raises:
        InputError: for bad settings, before anything is trained.
        RunError: if any run failed, once the others are done.
    """
    return run(suite, algos, run_settings(None, None, settings, more), Workplace(verbose=verbose))


def run(suite: Any, algos: Any, given: Mapping[str, Any], workplace: Workplace) -> Path:
    own = {"tasks", "seeds", "seed", "run_dir"}
    request = build(Request, {key: value for key, value in given.items() if key in own})
    common = {key: value for key, value in given.items() if key not in own}
    _check_common(common)
    title, read = read_suite(suite)
    tasks = _chosen(read, request.tasks)
    variants = _variants(algos)
    if len(variants) * len(tasks) * request.seeds > MAX_RUNS or request.seed + request.seeds > 2**32:
        raise InputError(f"A suite has at most {MAX_RUNS:,} runs, and seeds below 2**32. Ask for fewer, or lower seed.")

    size = run_setting(common, "size") or read.size or workplace.hardware.usual_size
    variants = {label: _in_full(label, variant, common, size) for label, variant in variants.items()}

    configs: dict[Cell, Config] = {}
    for name, task in tasks.items():
        fixed = pinned(task, common | {"size": size}, workplace)
        for label, variant in variants.items():
            try:
                config = protocol.following(workplace.composed(merge(variant, fixed)), read.evaluations)
            except InputError as error:
                raise InputError(f"{label} on {name}: {error}") from error.__cause__
            seeds = range(request.seed, request.seed + request.seeds)
            configs |= {Cell(label, name, seed): protocol.with_seed(config, seed) for seed in seeds}
    path = user_path(request.run_dir or Path("runs", title))
    grid.fill(path, dict(sorted(configs.items(), key=lambda pair: pair[0].seed)), workplace)  # a whole seed comes first
    return path


def read_suite(suite: Any) -> tuple[str, Suite]:
    """Its name, and itself."""
    if isinstance(suite, Mapping):
        return "suite", build(Suite, as_settings(suite))
    name = os.fspath(suite) if isinstance(suite, os.PathLike) else str(suite)
    if not is_yaml_path(name) and lower_case(name) not in names_in(SUITES):
        raise unknown("suite", name, names_in(SUITES))
    path = user_path(name) if is_yaml_path(name) else SUITES / f"{lower_case(name)}.yaml"
    written = read_yaml(path)
    try:
        read = build(Suite, written)
    except InputError as error:
        raise InputError(
            f"{path}: {error} A suite is 'tasks:', with lines like '- {{env: smax_3m, steps: 1e6}}'."
        ) from None
    tasks = [Task(env=_beside(path, task.env), steps=task.steps, name=task.name) for task in read.tasks]
    return path.stem, Suite(tasks=tuple(tasks), evaluations=read.evaluations, size=read.size)


def pinned(task: Task, common: Mapping[str, Any], workplace: Workplace) -> dict[str, Any]:
    """The game, the evaluation and the budget that every algorithm gets, whatever its own recipe would choose.

    They are those of PPO's recipe, which exists for every game.
    """
    asked = merge(
        {"env": task.env, "steps": task.steps},
        {key: common[key] for key in common.keys() & {*_OF_THE_TASK, "env", "eval"}},
    )
    reference = composing.compose(asked | {"algo": "ppo"}, workplace.hardware)
    opponent = {"opponent": asked["env"]["opponent"]} if "opponent" in asked["env"] else {}
    evaluation = reference.run.eval
    return {
        "steps": reference.run.steps,
        "env": {"name": asked["env"]["name"]} | registry.options_of(reference.game) | opponent,
        "eval": {"opponents": list(reference.eval_opponents), "env": evaluation.env, "paired": evaluation.paired},
    }


def _beside(path: Path, env: Mapping[str, Any]) -> Mapping[str, Any]:
    """A file that a suite names is looked for beside it."""
    name = str(env.get("name"))
    return {**env, "name": str(path.parent / name)} if is_yaml_path(name) and (path.parent / name).is_file() else env


def _chosen(suite: Suite, wanted: Sequence[str] | None) -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    for task in suite.tasks:
        env = str(task.env.get("name"))
        name = task.name or (Path(env).stem if is_yaml_path(env) else registry.tidied(env))
        if tasks.setdefault(name, task) is not task:
            raise InputError(f"The suite has two tasks called {name}. Give one another name.")
    for name in set(wanted or ()) - tasks.keys():
        raise unknown("task", name, tasks)
    return {name: task for name, task in tasks.items() if not wanted or name in wanted}


def _variants(algos: Any) -> dict[str, dict[str, Any]]:
    """The settings of each algorithm, by its label."""
    if not isinstance(algos, Mapping):
        listed = list(algos) if isinstance(algos, list | tuple) else [algos]
        algos = {_label(each): each for each in listed}
        if len(algos) < len(listed):
            raise InputError("Two of algos have the same name. Rename a file; or in Python, give a dict by name.")
    if not algos:
        raise InputError("algos is empty. List some, as in algos=[mappo,qmix].")
    return {str(label): _settings_of(each) for label, each in algos.items()}


def _in_full(label: str, own: Mapping[str, Any], common: Mapping[str, Any], size: Size) -> dict[str, Any]:
    """An algorithm's `own` settings, on top of those that every run gets."""
    if (other := run_setting(own, "size")) not in (None, size):
        raise InputError(f"{label} is for size={other}, and this suite has size={size}. Add size={other}.")
    settings = merge(common, own)
    return settings if PRESET in settings else settings | {"size": size}


def _is_file(algo: Any) -> bool:
    return isinstance(algo, os.PathLike) or (isinstance(algo, str) and is_yaml_path(algo))


def _label(algo: Any) -> str:
    if isinstance(algo, Mapping):
        raise InputError('Settings need a name. Give algos as a dict, as in {"mine": {"algo": "mappo", ...}}.')
    return Path(algo).stem if _is_file(algo) else algorithms.spelt_name(algo).rpartition(":")[2]


def _settings_of(algo: Any) -> dict[str, Any]:
    if _is_file(algo):
        settings = user_settings.read({"config": os.fspath(algo)}).values
        if "format_version" in settings:
            raise InputError(f"{algo} is a run's, with its own game and lengths. Put what you changed in a new file.")
        opponent = {key: value for key, value in settings.get("env", {}).items() if key == "opponent"}
        return {key: value for key, value in settings.items() if key not in _SAME_FOR_ALL} | {"env": opponent}
    settings = as_settings(algo, SECTIONS) if isinstance(algo, Mapping) else run_settings(algo, None, None, {})
    for key in settings.keys() & {*_SAME_FOR_ALL, "config"}:
        raise InputError(f"{key} is the same for all the algorithms of a suite. Give it beside algos, and not in one.")
    return settings


def _check_common(common: Mapping[str, Any]) -> None:
    keys = flattened(common).keys()
    for key in keys & {"algo.name", "env.name"}:
        raise InputError(f"A suite takes no {key.removesuffix('.name')}=. List algos=[a,b], and choose with tasks=.")
    for key in keys & protocol.SETTINGS:
        raise InputError(f"The protocol sets {key}. Leave it out; a suite's file may give its number of evaluations.")
    if "config" in keys:
        raise InputError("A suite takes no config=. List the file in algos=, or type what every run is to get.")
    if "resume" in keys:
        raise InputError("A suite needs no resume. Give the same command again, and it does what is missing.")

"""A run's settings: composed from layers of plain data, then checked into frozen dataclasses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import hydra
from omegaconf import OmegaConf
from pydantic import BeforeValidator, Field

from jaxmarl.envs import Environment, Versus, registry
from jaxmarl.files import CONFIGS, is_yaml_path, merge, names_in, read_yaml
from jaxmarl.learners import Learner, ppo, schedules
from jaxmarl.options import Count, InputError, Name, Natural, as_data, build, lower_case, options, unknown

FORMAT_VERSION = 1  # of a run's folder: config.yaml, metrics.jsonl, summary.json and checkpoints/
SECTIONS = ("algo", "env")


class Algorithm(NamedTuple):
    config: type  # an `@options` class with `check(spec, devices)`
    make: Callable[..., Learner]


ALGORITHMS = {"ppo": Algorithm(ppo.Config, ppo.make)}

Seed = Annotated[Natural, Field(lt=2**32)]
Devices = Annotated[Count, Field(le=256)]
Episodes = Annotated[Natural, Field(le=1_000_000)]
Names = Annotated[
    tuple[Name, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value), Field(min_length=1)
]


@options
class Logging:
    every: Count = 50_000


@options
class Evaluation:
    every: Count = 1_000_000
    episodes: Episodes = 512  # for each opponent at the end; 0 turns evaluation off
    batch: Annotated[Count, Field(le=16_384)] = 64  # games played at once; evaluations along the way play one batch
    opponents: Names = ("random",)


@options
class Checkpointing:
    every: Count = 1_000_000
    keep: Count = 3


@options
class RunSettings:
    """Everything but the algorithm and the environment. Intervals count steps."""

    seed: Seed = 0
    steps: Annotated[Count, Field(le=10**12)] = 10_000_000
    devices: Devices | None = None
    run_dir: str | None = None
    log: Logging = Logging()
    eval: Evaluation = Evaluation()
    checkpoint: Checkpointing = Checkpointing()


@dataclass(frozen=True)
class Config:
    algo_name: str
    algo: Any
    env_name: str
    game: Environment  # with all its sides
    opponent: str | None  # the script that plays the other side in training, if it is not self-play
    run: RunSettings

    @property
    def env(self) -> Environment:
        """What the learner plays."""
        return self.game if self.opponent is None else Versus(self.game, self.opponent)

    def learner(self, axis_name: str | None = None) -> Learner:
        return ALGORITHMS[self.algo_name].make(self.env, self.algo, axis_name)

    def as_data(self) -> dict[str, Any]:
        """Every setting but the run's folder, as `check` and `config=` take them back."""
        game = next(name for name, cls in registry.GAMES.items() if isinstance(self.game, cls))
        run = {key: value for key, value in as_data(self.run).items() if key != "run_dir"}
        algo = {"name": self.algo_name} | as_data(self.algo)
        env = {"name": self.env_name, "game": game, "opponent": self.opponent} | as_data(self.game)
        return {"format_version": FORMAT_VERSION} | run | {"algo": algo, "env": env}


def compose(overrides: Mapping[str, Any]) -> Config:
    """Layer the environment's file, the algorithm's, their recipe, the user's `config` file and `overrides`."""
    overrides = dict(overrides)
    given = _with_names(read_yaml(overrides.pop("config"))) if "config" in overrides else {}
    given = merge(given, _with_names(overrides))
    algo, env = (_name(given, section) for section in SECTIONS)
    if algo not in ALGORITHMS:
        raise unknown("algorithm", algo, ALGORITHMS)
    # A saved run's settings describe the environment in full, unless the command names another.
    described = "game" in given["env"] and "name" not in overrides.get("env", {})
    layers = merge({"env": {} if described else registry.scenario(env)}, _library_layers(algo, env))
    return check(merge(layers, given))


def check(data: Mapping[str, Any]) -> Config:
    run = dict(data)
    version = run.pop("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(f"These settings have format {version}, and this version reads {FORMAT_VERSION}. Upgrade it.")
    algo_name, env_name = (_name(run, section) for section in SECTIONS)
    if algo_name not in ALGORITHMS:
        raise unknown("algorithm", algo_name, ALGORITHMS)
    algo, env = ({key: value for key, value in run.pop(section).items() if key != "name"} for section in SECTIONS)
    settings = build(RunSettings, run, also_valid=(*SECTIONS, "config"))
    opponent = env.pop("opponent", None)
    return Config(
        algo_name=algo_name,
        algo=build(ALGORITHMS[algo_name].config, schedules.spanning(algo, settings.steps), "algo."),
        env_name=env_name,
        game=registry.from_options(env, "env."),
        opponent=None if opponent is None else lower_case(str(opponent)),
        run=settings,
    )


def has_recipe(algo: str, env: str) -> bool:
    return env in names_in(CONFIGS / "recipe" / algo)


def short_name(env: str) -> str:
    return Path(env).stem if is_yaml_path(env) else env


def _with_names(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`algo: ppo` is short for `algo: {name: ppo}`, and a group with nothing under it changes nothing."""
    groups = (*SECTIONS, "log", "eval", "checkpoint")
    return {
        key: {"name": value} if key in SECTIONS and not isinstance(value, Mapping) else value
        for key, value in settings.items()
        if not (key in groups and value is None)
    }


def _name(settings: Mapping[str, Any], section: str) -> str:
    values = settings.get(section)
    if not isinstance(values, Mapping) or "name" not in values:
        build(
            RunSettings, {key: settings[key] for key in settings.keys() - {*SECTIONS, "format_version"}}, "", SECTIONS
        )
        raise InputError(f"No {section}= is given. Name an algorithm and an environment, as in: algo=ppo env=arena")
    name = str(values["name"])
    return name if is_yaml_path(name) else lower_case(name)


def _library_layers(algo: str, env: str) -> Any:
    choices = [f"algo={algo}", *([f"recipe={algo}/{env}"] if has_recipe(algo, env) else [])]
    with hydra.initialize_config_dir(str(CONFIGS), version_base=None):
        return OmegaConf.to_container(hydra.compose("train", choices))

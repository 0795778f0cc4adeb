"""From an environment's name to the environment: a YAML file names the game and gives its options."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxmarl.envs.codecraft import CodeCraft
from jaxmarl.envs.interface import Environment
from jaxmarl.envs.versus import Versus
from jaxmarl.files import SCENARIOS, is_yaml_path, merge, names_in, read_yaml
from jaxmarl.options import InputError, build, lower_case, unknown

GAMES: dict[str, type[Environment]] = {"codecraft": CodeCraft}


def make(name: str | Path, *, opponent: str | None = None, **options: Any) -> Environment:
    """The environment called `name`, or described by the YAML file at that path, with `options` changed.

    With an `opponent`, that script plays one side and the result shows only the other.
    """
    env = from_options(merge(scenario(name), options))
    return env if opponent is None else Versus(env, lower_case(opponent))


def scenario(name: str | Path) -> dict[str, Any]:
    """The contents of an environment's file."""
    if is_yaml_path(str(name)):
        return read_yaml(name)
    if lower_case(name) not in names_in(SCENARIOS):
        raise unknown("environment", name, names_in(SCENARIOS))
    return read_yaml(SCENARIOS / f"{lower_case(name)}.yaml")


def from_options(values: Mapping[str, Any], prefix: str = "") -> Environment:
    options = dict(values)
    game = lower_case(options.pop("game", None))
    if game is None:
        raise InputError(f"The environment's file names no game. Add a line such as 'game: {next(iter(GAMES))}'.")
    if str(game) not in GAMES:
        raise unknown("game", game, GAMES)
    return build(GAMES[game], options, prefix, also_valid=("opponent",))

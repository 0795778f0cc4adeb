"""A run's settings: composed from layers of plain data, then checked into frozen dataclasses."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from jaxmarl import schedules, spellings
from jaxmarl.envs import Environment, Goal, Versus, registry
from jaxmarl.files import is_schedule, is_yaml_path, merge, nested, read_yaml, user_path
from jaxmarl.learners import Learner
from jaxmarl.learners.requirements import UnsuitedError
from jaxmarl.options import InputError, UnknownSettingError, as_data, build, lower_case, unknown
from jaxmarl.outside import names_a_class
from jaxmarl.runs import recipes
from jaxmarl.runs.algorithms import ALGORITHMS, ALIASES, Algorithm, family_of, handed_over
from jaxmarl.runs.folder import RunFolder
from jaxmarl.runs.settings import ALONE, FORMAT_VERSION, RunSettings

SECTIONS = ("algo", "env")
COMMAND_ONLY = ("config", "resume")
PRESET = "preset"
FIXED_IN_A_RUN = ("seed", "seeds", *SECTIONS)
_FOR_OTHER_RULES = {"eval": {"opponents": None}, "stop": {"metric": None, "target": None, "solved": False}}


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

    @cached_property
    def eval_game(self) -> Environment:
        if not self.run.eval.env:
            return self.game
        game = self.changed_game(self.run.eval.env, "eval.env.")
        if _policy_needs(game) != _policy_needs(self.game):
            raise InputError("eval.env changes the actions or the features that the policy learns with. Keep those.")
        return game

    def changed_game(self, changes: Mapping[str, Any], prefix: str) -> Environment:
        for key in {"name", "game", "opponent"} & set(changes):
            raise InputError(
                f"{prefix}{key} cannot be set here. Change only the game's settings, and name the opponents."
            )
        settings = {key: value for key, value in self.as_data()["env"].items() if key not in ("name", "opponent")}
        return registry.from_options(merge(settings, changes), prefix)

    @property
    def eval_opponents(self) -> tuple[str, ...]:
        usual = self.game.default_opponent if self.game.spec.teams > 1 else ALONE
        return self.run.eval.opponents or (self.opponent if self.opponent and usual == registry.SELF else usual,)

    @property
    def algorithm(self) -> Algorithm:
        return ALGORITHMS[self.algo_name]

    @property
    def goal(self) -> Goal | None:
        """The rule by which the training episodes are judged, if there is one."""
        return self.game.solved_at if self.algorithm.plays_the_task(self.algo) else None

    def learner(self, axis_name: str | None = None) -> Learner:
        return self.algorithm.make(self.env, self.algo, axis_name)

    def check_algorithm(self, devices: int) -> None:
        if self.game.curriculum and not self.algorithm.follows_curriculum:
            raise InputError(
                f"{self.algo_name} follows no curriculum. Give env's settings fixed values, or use algo=ppo."
            )
        try:
            self.algo.check(self.env.spec, devices)
        except UnsuitedError as error:
            if self.opponent and self.algorithm.census and self.game.spec.max_steps == 1:
                raise InputError(
                    "A population plays itself. Leave out env.opponent, or put the opponent among its agents, as in "
                    "algo.agents=[{name:rocky,plays:rock,frozen:true},learner]"
                ) from None
            raise UnsuitedError(error.reason, error.instead, shlex.quote(self.env_name)) from None

    def check_plays_either_side(self) -> None:
        """Refuse to make an opponent of a policy that knows only the home side: it would be lost on the other."""
        league = getattr(self.algo, "league", None)
        opponent = next(iter(league.playing_scripts)) if league and league.only_scripts else self.opponent
        if self.game.home_team is not None and opponent is not None:
            raise InputError(
                f"A policy that was trained against '{opponent}' has played only one side of {self.env_name}, and "
                "cannot be the opponent. Train it with env.opponent=self, or play against a script."
            )

    def early_schedules(self) -> dict[str, int]:
        """The settings whose schedules end before the run does, and the steps at which they do."""
        curves = [*_curves(self.algo, "algo"), *_curves(self.game, "env")]
        return {name: int(end) for name, curve in curves if (end := curve.points[-1][0]) < self.run.steps}

    def as_data(self) -> dict[str, Any]:
        """Every setting that is not about one launch, as `check` and `config=` take them back."""
        run = {key: value for key, value in as_data(self.run).items() if key not in ("run_dir", "cluster")}
        run["eval"]["opponents"] = list(self.eval_opponents)
        algo = {"name": self.algo_name} | as_data(self.algo)
        env = {"name": self.env_name, "game": registry.game_of(self.game), "opponent": self.opponent} | as_data(
            self.game
        )
        return {"format_version": FORMAT_VERSION} | run | {"algo": algo, "env": env}


def compose(overrides: Mapping[str, Any]) -> Config:
    """Layer the algorithm's file, the environment's, their recipe or a preset, the user's files and `overrides`."""
    given = _given(overrides)
    try:
        return _layered(dict(given))
    except UnknownSettingError as error:
        value = str(error.value).lower() if isinstance(error.value, bool) else str(error.value)
        ours = spellings.advice(error.name, value) if error.name != "steps" else None
        if ours and _may_be_codecraft(given):
            message = str(error).partition(" Choose from")[0].partition(" Did you mean")[0]
            raise InputError(f"{message} If you mean DeepCodeCraft's option, that is {ours}.") from None
        raise


def _may_be_codecraft(given: Mapping[str, Any]) -> bool:
    named = given if PRESET not in given else merge(recipes.read_preset(given[PRESET]), given)
    algo, env = (named[each].get("name") if isinstance(named.get(each), Mapping) else None for each in SECTIONS)
    is_ppo = algo is None or family_of(lower_case(str(algo))) == "ppo"
    return is_ppo and (env is None or registry.scenario(registry.resolve(str(env))[0])["game"] == "codecraft")


def _layered(given: dict[str, Any]) -> Config:
    preset = {} if (name := given.pop(PRESET, None)) is None else recipes.read_preset(name)
    if preset and "format_version" in given:
        raise InputError("A run's config.yaml holds every setting, and leaves a preset nothing. Give only one.")
    given = merge({section: {"name": preset[section]["name"]} for section in SECTIONS if preset}, given)
    algo, env = _algorithm_name(given), _name(given, "env")
    if "format_version" in given and "game" in given["env"]:
        # A run's config.yaml is complete, and the file that once described its environment may be gone.
        return check(given)
    base, changes = registry.resolve(env)
    scenario = registry.scenario(base)
    game = scenario["game"]
    library = recipes.published(preset, algo, game) if preset else recipes.tuned(algo, game, base)
    if reduce(merge, [scenario, changes, given["env"]]).get("solo") is True:
        library = merge(library, {"eval": {"opponents": None, "paired": False}})
    if isinstance(network := given["algo"].get("network"), str) and names_a_class(network):
        raise InputError(
            f"algo.network holds the sizes of our network. For one of your own, write algo.module={network}"
        )
    if given["algo"].get("module"):
        library = library | {"algo": {key: value for key, value in library["algo"].items() if key != "network"}}
    config = check(reduce(merge, [{"env": scenario}, library, {"env": changes}, given]))
    if "task" in scenario and (task := getattr(config.game, "task", None)) != scenario["task"]:
        raise InputError(f"Each task has its own name and recipe. Use env={game}_{task}, or give a file that base.")
    return config


def continued(folder: RunFolder, overrides: Mapping[str, Any]) -> Config:
    """The settings in `folder` with `overrides`, which must leave the experiment as it is."""
    saved, given = folder.read_config(), _given(overrides)
    if PRESET in given:
        raise InputError("A resumed run keeps its settings. Leave out preset=.")
    if is_yaml_path(name := str(given.get("env", {}).get("name"))):
        given = merge({"env": registry.resolve(name)[1]}, given)
    before, after = check(saved), check(merge(saved, given))
    old, new = (dict(_flattened({key: each.as_data()[key] for key in FIXED_IN_A_RUN})) for each in (before, after))
    if changed := [key for key in old | new if old.get(key) != new.get(key)]:
        raise InputError(
            f"A resumed run cannot change {changed[0]}. Leave it out, or start a new run with config= in place of "
            "resume=, giving the old run's config.yaml."
        )
    if after.run.run_dir and RunFolder(after.run.run_dir).path.resolve() != folder.path.resolve():
        raise InputError(
            "A resumed run stays in its folder. Leave out run_dir, or copy the folder and resume the copy."
        )
    return replace(after, run=replace(after.run, run_dir=str(folder.path)))


def check(data: Mapping[str, Any]) -> Config:
    run = dict(data)
    version = run.pop("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(f"These settings have format {version}, and this version reads {FORMAT_VERSION}. Upgrade it.")
    algo_name, env_name = _algorithm_name(run), _name(run, "env")
    algo, env = ({key: value for key, value in run.pop(section).items() if key != "name"} for section in SECTIONS)
    settings = build(RunSettings, run, also_valid=(*SECTIONS, *COMMAND_ONLY, PRESET))
    opponent = env.pop("opponent", None)
    algorithm = ALGORITHMS[algo_name]
    learning: Any = build(algorithm.config, {**algorithm.fixed, **schedules.spanning(algo, settings.steps)}, "algo.")
    if objection := algorithm.objection(algo_name, learning):
        raise InputError(objection)
    return Config(
        algo_name=algo_name,
        algo=learning,
        env_name=env_name,
        game=registry.from_options(schedules.spanning(env, settings.steps), "env."),
        opponent=registry.script_name(opponent),
        run=settings,
    )


def _policy_needs(game: Environment) -> Any:
    """What must stay the same for one policy to play. Lists of entities may be of any length."""
    spec = game.spec
    seen = list(spec.observation.agents) if spec.units else spec.observation
    return game.action_names, game.observation_layout, spec.team_of, seen


def _given(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """All that the user asked for: the `config` file, with the other `overrides` on top."""
    typed = _with_names({key: value for key, value in overrides.items() if key != "config"})
    if "config" not in overrides:
        return typed
    written = _read_settings(user_path(str(overrides["config"])))
    return merge(_moved(written, typed) if "format_version" in written else written, typed)


def _moved(saved: dict[str, Any], typed: Mapping[str, Any]) -> dict[str, Any]:
    """What a run's `saved` settings still say, once another algorithm or environment may have been `typed`."""
    if not all(isinstance(saved.get(section), Mapping) for section in SECTIONS):
        return saved  # cut down by hand
    old_algo, old_env, game = _name(saved, "algo"), _name(saved, "env"), saved["env"].get("game")
    algo, env = (_name(typed if "name" in typed.get(section, {}) else saved, section) for section in SECTIONS)
    is_replaced = "name" in typed.get("env", {}) and (is_yaml_path(env) or env != old_env)
    if is_replaced:
        if _rules(saved["env"]) != _rules(registry.scenario(registry.resolve(env)[0])):
            saved = merge(saved, _FOR_OTHER_RULES)
        saved = merge(saved, {"eval": {"env": None}})
        del saved["env"]
    plays_itself = isinstance(saved.get("eval"), Mapping) and saved["eval"].get("opponents") == [registry.SELF]
    if plays_itself and (is_replaced or "opponent" in typed.get("env", {})):
        saved = merge(saved, {"eval": {"opponents": None}})
    if family_of(algo) == family_of(old_algo):
        return handed_over(saved, old_algo, algo)
    del saved["algo"]
    if "env" in saved and algo in ALGORITHMS:
        saved["algo"] = recipes.tuned(algo, str(game), old_env)["algo"]
    return saved


def _rules(env: Mapping[str, Any]) -> tuple[Any, ...]:
    """What fixes an environment's teams and figures."""
    return env.get("game"), env.get("task"), bool(env.get("solo"))


def _read_settings(path: Path) -> dict[str, Any]:
    settings = _with_names(read_yaml(path, groups=SECTIONS))
    for key in settings.keys() & COMMAND_ONLY:
        raise InputError(
            f"{path} has a '{key}' line, but one file cannot bring in another. Give {key}= as an argument."
        )
    name = str(settings.get("env", {}).get("name"))
    if is_yaml_path(name) and "format_version" not in settings and (path.parent / name).is_file():
        settings["env"]["name"] = str(path.parent / name)
    return settings


def _with_names(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`algo: ppo` is short for `algo: {name: ppo}`, and a group with nothing under it changes nothing."""
    groups = (*SECTIONS, "log", "eval", "checkpoint", "stop", "cluster")
    return nested([(key, value) for key, value in settings.items() if value is not None or key not in groups], SECTIONS)


def _name(settings: Mapping[str, Any], section: str) -> str:
    values = settings.get(section)
    if not isinstance(values, Mapping) or values.get("name") is None:
        # A misspelt `algo` or `env` is the likelier cause.
        others = {key: value for key, value in settings.items() if key not in (*SECTIONS, "format_version")}
        build(RunSettings, others, also_valid=(*SECTIONS, *COMMAND_ONLY, PRESET))
        if isinstance(values, Mapping) and "payoff" in values:
            raise InputError("No env= is given. A payoff table changes rps, so add env=rps, or name: rps under env.")
        raise InputError(f"No {section}= is given. Name an algorithm and an environment, as in: algo=ppo env=arena")
    name = str(values["name"])
    if section == "algo":
        return ALIASES.get(lower_case(name), lower_case(name))
    return registry.tidied(name)


def _algorithm_name(settings: Mapping[str, Any]) -> str:
    if (name := _name(settings, "algo")) not in ALGORITHMS:
        raise unknown("algorithm", name, ALGORITHMS)
    return name


def _curves(settings: Any, key: str) -> Iterator[tuple[str, schedules.Curve]]:
    if isinstance(settings, schedules.Curve):
        yield key, settings
    elif is_dataclass(settings) or isinstance(settings, Mapping):
        for name in settings if isinstance(settings, Mapping) else (field.name for field in fields(settings)):
            value = settings[name] if isinstance(settings, Mapping) else getattr(settings, name)
            yield from _curves(value, f"{key}.{name}")


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and not is_schedule(value):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value

"""Using a saved run: as a policy, as an opponent, and in the `evaluate` command."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal

import jax
from jax import Array
from jax.sharding import Mesh
from pydantic import BeforeValidator, Field

from jaxmarl.envs import Environment, Observation
from jaxmarl.envs.registry import SELF
from jaxmarl.files import merge, user_path
from jaxmarl.options import Count, InputError, OneOrMore, Text, lower_case, options
from jaxmarl.runs import checkpoints, config, devices
from jaxmarl.runs.config import Config
from jaxmarl.runs.evaluation import Evaluator, Opponent, Results, Rival, built_in_opponents
from jaxmarl.runs.folder import RunFolder
from jaxmarl.runs.program import of_seed
from jaxmarl.runs.settings import Devices, Episodes, Seed


@dataclass(frozen=True)
class TrainedPolicy:
    """A pure policy, for use under `jit` and `vmap`. Observations may have any leading batch axes."""

    env: Environment  # what it was trained on
    step: int  # of its checkpoint
    initial_carry: Callable[[tuple[int, ...]], Any]  # batch shape -> the memory at the start of an episode
    act: Callable[[Any, Observation, Array], tuple[Any, Array]]  # (carry, obs, key) -> (carry, action [..., P, *U])

    def __call__(self, obs: Observation, key: Array) -> Array:
        """An action, [..., P, *U], with the memory of an episode's start. `act` carries memory along."""
        batch_shape = obs.active.shape[: -1 - len(self.env.spec.units)]
        return self.act(self.initial_carry(batch_shape), obs, key)[1]


def load(
    run: str | Path, *, step: int | None = None, seed: int | None = None, agent: str | int | None = None
) -> TrainedPolicy:
    """The policy in a run's folder, or in one of its checkpoints. By default the latest `step` of the first `seed`.

    `agent` picks one member of a population.
    """
    checkpoint, member = _Checkpoint.find(run, step), {} if agent is None else {"agent": lower_case(str(agent))}
    if member and checkpoint.config.algorithm.census is None:
        raise InputError(f"{run} is not a population, and has no agents to choose from. Leave out the agent.")
    seeds = checkpoint.config.run.each_seed
    if seed is not None and seed not in seeds:
        raise InputError(f"{run} has no seed {seed}. It has: {', '.join(map(str, seeds))}.")
    shared = jax.device_get(checkpoint.shared(devices.mesh_of(jax.local_devices()[:1])))
    policy = checkpoint.config.learner().policy(of_seed(shared, 0 if seed is None else seeds.index(seed)), **member)
    return TrainedPolicy(checkpoint.config.env, checkpoint.step, policy.initial_carry, jax.jit(policy.act))


def _opponents(names: Sequence[str], trained: Config, mesh: Mesh) -> dict[str, Opponent]:
    """The opponents for `trained` that `names` stand for: scripts, `self`, or the folders of runs or checkpoints."""
    found: dict[str, Opponent] = {}
    game = trained.game
    for name in names:
        if (
            game.spec.teams > 1
            and lower_case(name) not in built_in_opponents(game)
            and (os.sep in name or os.path.isdir(name))
        ):
            theirs = _Checkpoint.find(name).playing(game)
            theirs.config.check_plays_either_side()
            found[name] = Rival(theirs.config.learner().policy, theirs.shared(mesh))
        else:
            if lower_case(name) == SELF:
                trained.check_plays_either_side()
            found[lower_case(name)] = lower_case(name)
    return found


@options
class Request:
    """The settings of the `evaluate` command."""

    run: Text
    step: Count | None = None  # which checkpoint; by default the latest
    opponent: Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)] | None = None  # by default the run's own
    episodes: Annotated[Episodes, Field(ge=1)] = 512
    seed: Seed | None = None  # draws the games; by default the run's own
    devices: Devices | None = None
    format: Annotated[Literal["text", "json"], BeforeValidator(lower_case)] = "text"
    env: Mapping[str, Any] | None = None  # changes to the run's environment


def evaluate(request: Request) -> tuple[int, Results]:
    """The checkpoint's step, and its results."""
    for key in {"name", "opponent"} & set(request.env or {}):
        raise InputError(
            f"evaluate takes no env.{key}. Change the game with env.KEY=VALUE, the opponent with opponent=."
        )
    checkpoint = _Checkpoint.find(request.run, request.step)
    checkpoint = checkpoint.playing(config.check(merge(checkpoint.config.as_data(), {"env": request.env or {}})).game)
    trained, mesh = checkpoint.config, devices.mesh_of(devices.start(request.devices))
    against = _opponents(request.opponent or trained.eval_opponents, trained, mesh)
    batch = min(trained.run.eval.batch, request.episodes)
    evaluator = Evaluator(trained.game, against, trained.learner().policy, mesh, batch)
    results = evaluator(checkpoint.shared(mesh), request.episodes, trained.run.each_seed, games_seed=request.seed)
    return checkpoint.step, results


@dataclass(frozen=True)
class _Checkpoint:
    config: Config
    path: Path

    @classmethod
    def find(cls, run: str | Path, step: int | None = None) -> "_Checkpoint":
        path = user_path(run)
        if path.parent.name == "checkpoints" and path.name.isdecimal():
            if step not in (None, int(path.name)):
                raise InputError(f"{path} is not the checkpoint of step={step}. Give one or the other.")
            path, step = path.parent.parent, int(path.name)
        folder = RunFolder(path)
        settings = config.check(folder.read_config())
        available = checkpoints.steps_in(folder.checkpoints)
        if not available:
            raise InputError(f"{path} has no checkpoint yet. Let it train for longer, or lower checkpoint.every.")
        if step is not None and step not in available:
            raise InputError(f"{path} has no checkpoint at step={step}. It has: {', '.join(map(str, available))}.")
        chosen = folder.checkpoints / str(int(step or available[-1]))
        try:
            checkpoints.verify(chosen, "shared")
        except checkpoints.DamagedError as error:
            raise InputError(f"{error} Choose another with step=. It has: {', '.join(map(str, available))}.") from None
        return cls(settings, chosen)

    @property
    def step(self) -> int:
        return int(self.path.name)

    def playing(self, game: Environment) -> "_Checkpoint":
        for learned, offered in zip_longest(self.config.game.action_names, game.action_names, fillvalue="missing"):
            if learned != offered:
                raise InputError(
                    f"{self.path} was trained with other actions: one that was '{learned}' is '{offered}' here. "
                    "Keep the actions as they were in training."
                )
        if game == self.config.game:
            return self
        moved = replace(self, config=replace(self.config, game=game))
        is_alike = game.observation_layout == self.config.game.observation_layout
        if not is_alike or jax.tree.leaves(moved._shapes) != jax.tree.leaves(self._shapes):
            raise InputError(
                f"{self.path} was trained on other observations, or teams of other sizes. Keep them as in training."
            )
        return moved

    def shared(self, mesh: Mesh) -> Any:
        """[seeds, ...], on every device."""
        return checkpoints.restore(self.path, "shared", devices.placed(self._shapes, mesh, devices.SAME))

    @cached_property
    def _shapes(self) -> Any:
        one, _ = jax.eval_shape(self.config.learner().init, jax.random.key(0))
        return jax.tree.map(lambda leaf: jax.ShapeDtypeStruct((self.config.run.seeds, *leaf.shape), leaf.dtype), one)

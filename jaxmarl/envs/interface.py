"""What every environment offers. P is the number of players, U the units each commands, N the actions.

Actions are a choice among N, or if the observation has no mask, N real numbers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.base.arrays import select
from jaxmarl.base.errors import InputError
from jaxmarl.base.roster import Roster
from jaxmarl.drawing import Picture, charts, raster


class Observation(NamedTuple):
    """What the players see, and what they may do.

    Args:
        agents: pytree [P, ...]: each player's own observation.
        world: pytree [teams, ...] or `None`: the global state, which only a centralised critic or a mixer may see.
        mask: bool [P, *U, N]: the legal actions, never all false; or `None`, if actions are continuous.
        active: bool [P, *U]: false for inactive agents, such as dead units and empty slots.
    """

    agents: Any
    world: Any
    mask: Any
    active: Array


class TimeStep(NamedTuple):
    """The outcome of one step.

    Args:
        obs: the next observation. It is the true successor on an episode's last step too.
        reward: float [P].
        terminated: bool []: the episode is over, and no reward follows.
        truncated: bool []: the episode was cut short, and its last state still has a value to bootstrap from.
        info: float [P] each: metrics of the episode so far, which are read when it ends.
    """

    obs: Observation
    reward: Array
    terminated: Array
    truncated: Array
    info: dict[str, Array]

    @property
    def ended(self) -> Array:
        """bool []: terminated or truncated."""
        return self.terminated | self.truncated


class Grid(NamedTuple):
    """How a flat observation folds into a map. Unless the spec has `feature_scales`, it holds only zeros and ones.

    Args:
        shape: the map's two sides and its number of planes, in the order in which they were flattened.
        player: the plane that marks the player's cell.
    """

    shape: tuple[int, int, int]
    player: int


@dataclass(frozen=True)
class Spec:
    """The fixed shapes of an environment.

    Players with fewer actions or features than others are padded at the end.

    Args:
        team_of: the team of each of the P players, counted from 0.
        units: U, the shape of the units that a player commands; empty where a player is one unit.
        actions: N, the number of discrete actions, or the length of a continuous one.
        max_steps: the most steps that an episode can last.
        observation: an `Observation` of `jax.ShapeDtypeStruct`, as `jax.eval_shape` gives of a real one.
        bounds: the lowest and the highest value of every continuous action.
        real_actions: how many of each player's actions are not padding. `None` is all.
        real_features: how many of each player's features are not padding. `None` is all.
        feature_scales: the typical size of each feature of a flat observation, if those are far from 1.
        tolerance: the distance within which two flat observations show the same situation.
        grid: how a flat observation folds into a map, if it does.
        turns: where units move by turning, the radians by which each action turns one to the left before it moves; or
            `None` for an action that is no move.
        commitments: the actions whose results show only much later, such as builds.
        has_unit_rewards: the environment defines `unit_rewards`.
        has_shaping: the environment defines `shaping`.
        wait: in a game of turns, the action that does nothing. It is the only legal one of a player whose turn it is
            not, and illegal for the mover. A waiting player stays active, and goes on observing.
        roster: how a flat observation splits into other units, if it does.

    Raises:
        InputError: if actions are continuous, and `bounds` is not a finite range.
    """

    team_of: tuple[int, ...]
    units: tuple[int, ...]
    actions: int
    max_steps: int
    observation: Observation
    bounds: tuple[float, float] = (-1.0, 1.0)
    real_actions: tuple[int, ...] | None = None
    real_features: tuple[int, ...] | None = None
    feature_scales: tuple[float, ...] | None = None
    tolerance: float | None = None
    grid: Grid | None = None
    turns: tuple[float | None, ...] | None = None
    commitments: tuple[int, ...] = ()
    has_unit_rewards: bool = False
    has_shaping: bool = False
    wait: int | None = None
    roster: Roster | None = None

    def __post_init__(self) -> None:
        if isinstance(self.observation, Observation) and self.continuous:
            object.__setattr__(self, "bounds", _checked_bounds(self.bounds))

    @property
    def continuous(self) -> bool:
        """Whether actions are real numbers, which an observation without a mask says."""
        return self.observation.mask is None

    @property
    def action(self) -> jax.ShapeDtypeStruct:
        """The shape and type that `step` takes: int32 [P, *U], or float32 [P, *U, N]."""
        if self.continuous:
            return jax.ShapeDtypeStruct((self.players, *self.units, self.actions), jnp.float32)
        return jax.ShapeDtypeStruct((self.players, *self.units), jnp.int32)

    @property
    def action_sizes(self) -> tuple[int, ...]:
        """The number of each player's actions, without padding."""
        return self.real_actions or (self.actions,) * self.players

    @property
    def observation_sizes(self) -> tuple[int, ...]:
        """The number of features in each player's flat observation, without padding."""
        return self.real_features or (self.observation.agents.shape[-1],) * self.players

    @property
    def grid_shape(self) -> tuple[int, int, int] | None:
        """The `shape` of `grid`, if there is one."""
        return self.grid and self.grid.shape

    @property
    def central_grid_shape(self) -> tuple[int, int, int] | None:
        """`grid_shape`, if a central critic reads the players' observations. A world state is no grid."""
        return self.grid_shape if self.observation.world is None else None

    @property
    def players(self) -> int:
        """P, the number of players."""
        return len(self.team_of)

    @property
    def teams(self) -> int:
        """The number of teams."""
        return max(self.team_of) + 1

    @property
    def teams_differ(self) -> bool:
        """Whether the teams differ in the sizes of their players' flat observations, or of their actions."""
        players = list(zip(self.team_of, self.observation_sizes, self.action_sizes, strict=True))
        return len({frozenset(each[1:] for each in players if each[0] == team) for team in self.team_of}) > 1

    @property
    def rank_in_team(self) -> tuple[int, ...]:
        """Each player's index within its own team."""
        return tuple(self.team_of[:player].count(team) for player, team in enumerate(self.team_of))


class Script(NamedTuple):
    """A scripted opponent. It gives commands for every player, and `Versus` keeps those of the side it plays.

    Args:
        act: `(memory, state, key) -> (memory, commands)`, with commands [P, ...] as `Environment.execute` takes.
        initial_memory: a pytree: the memory at the start of an episode.
        act_for: `(memory, state, key, team) -> (memory, commands)`: a quicker `act` that is right only for `team`.
    """

    act: Callable[[Any, Any, Array], tuple[Any, Any]]
    initial_memory: Any = ()
    act_for: Callable[[Any, Any, Array, Array], tuple[Any, Any]] | None = None

    def play(self, memory: Any, state: Any, key: Array, team: Array) -> tuple[Any, Any]:
        """Act, for a caller who will keep only one team's commands.

        Args:
            memory: `initial_memory`, or what the last call returned.
            state: the environment's state.
            key: a PRNG key.
            team: int []: the team whose commands are kept, the same throughout an episode.

        Returns:
            The next memory, and commands [P, ...].
        """
        return self.act(memory, state, key) if self.act_for is None else self.act_for(memory, state, key, team)


class Curriculum(NamedTuple):
    """How the `params` of new episodes change in training, as pure functions. A learner keeps the state.

    Args:
        init: `() -> state`.
        params: `(state, steps) -> params`, as `Environment.reset` takes, after so many steps of training.
        update: `(state, episodes, totals, steps) -> state`, given how many episodes ended in an iteration, and the
            sum over them of each metric.
        figures: `params -> metrics`: the numbers to log, by name.
    """

    init: Callable[[], Any]
    params: Callable[[Any, Array], Any]
    update: Callable[[Any, Array, Mapping[str, Array], Array], Any]
    figures: Callable[[Any], Mapping[str, Any]]


class Goal(NamedTuple):
    """When a task counts as solved: once a metric's mean over consecutive training episodes reaches a target.

    Args:
        figure: the metric: `return`, or a key of `TimeStep.info`.
        target: the mean to reach.
        episodes: the number of episodes that the mean is over.
    """

    figure: str
    target: float
    episodes: int


class Environment(ABC):
    """A multi-agent environment, as pure functions. Subclasses are frozen dataclasses whose fields fix every shape.

    A subclass defines `spec`, `reset`, `observe` and `step`, and the rest is optional. Nothing has a batch axis: the
    caller compiles and batches, with `jax.jit` and `jax.vmap`. `jaxmarl.envs.check` tests a subclass.

    Attributes:
        version: rises when a change of rules makes results incomparable.
        home_team: where the sides differ, the team that meets opponents. Its players come first.
        default_opponent: what a two-team game is evaluated against: the name of a script, or `self`.
        solved_at: the task's `Goal`, if it has one.
    """

    version: ClassVar[int] = 1
    home_team: ClassVar[int | None] = None
    default_opponent: ClassVar[str] = "random"
    solved_at: ClassVar[Goal | None] = None

    @property
    @abstractmethod
    def spec(self) -> Spec:
        """The shapes of the observations and the actions."""

    @abstractmethod
    def reset(self, key: Array, params: Any = None) -> tuple[Any, Observation]:
        """Start an episode.

        Args:
            key: a PRNG key.
            params: arrays that may change between episodes without recompiling. `None` is `default_params`.

        Returns:
            The first state, a pytree of arrays, and its observation.
        """

    @abstractmethod
    def observe(self, state: Any) -> Observation:
        """What the players see.

        Args:
            state: any state from `reset` or `step`.

        Returns:
            The same observation as came with that state.
        """

    @abstractmethod
    def step(self, state: Any, action: Array, key: Array) -> tuple[Any, TimeStep]:
        """Advance by one step. It never resets: an episode that has ended stays ended, and pays nothing more.

        Args:
            state: from `reset` or the last `step`.
            action: int [P, *U], or float [P, *U, N] if actions are continuous.
            key: a PRNG key.

        Returns:
            The next state, in the same shapes and types, and the step's outcome.
        """

    def commands(self, state: Any, action: Array) -> Any:
        """Turn actions into the form that scripts use. Override it where scripts have finer control than policies.

        Args:
            state: the state in which the actions were chosen.
            action: as `step` takes.

        Returns:
            A pytree [P, ...] for `execute`. By default, `action` itself.
        """
        return action

    def blend(self, chosen: Array, commands: Any, others: Any) -> Any:
        """Take some players' commands from one source, and the rest from another.

        Args:
            chosen: bool [P].
            commands: pytree [P, ...], for the players who are chosen.
            others: pytree [P, ...], for the rest.

        Returns:
            Commands, [P, ...].
        """
        return select(chosen, commands, others)

    def execute(self, state: Any, commands: Any, key: Array) -> tuple[Any, TimeStep]:
        """`step`, from commands in place of actions.

        Args:
            state: as `step` takes.
            commands: pytree [P, ...], from `commands`, `blend` or a `Script`.
            key: a PRNG key.

        Returns:
            The next state, and the step's outcome.
        """
        return self.step(state, commands, key)

    def unit_rewards(self, state: Any, next_state: Any) -> Array:
        """What a step brought each unit of a player who commands several. Define it with `spec.has_unit_rewards`.

        These train a critic for each unit. They need not add up to the player's reward.

        Args:
            state: before the step.
            next_state: after it.

        Returns:
            float [P, *U], of the order of 1 for an event that matters to a unit.
        """
        raise InputError(f"{type(self).__name__} has no unit_rewards. Define them, or add algo.unit_critic=false.")

    def shaping(self, state: Any, next_state: Any) -> Array:
        """A step's shaped reward, which is no part of its reward or of any score. Define it with `spec.has_shaping`.

        A learner adds it to the reward that it learns from, weighted by the schedule `algo.shaping`.

        Args:
            state: before the step.
            next_state: after it.

        Returns:
            float [P].
        """
        raise InputError(f"{type(self).__name__} has no shaping. Define it, or add algo.shaping=0.")

    def as_text(self, state: Any) -> str:
        """Describe a state for a person to read.

        Args:
            state: one state, with no batch axis.

        Returns:
            Lines of text. By default, what the first player observes.
        """
        return "\n".join(str(leaf[0]) for leaf in jax.tree.leaves(self.observe(state).agents))

    def draw(self, state: Any, commands: Any = None) -> Picture:
        """Describe a state as shapes, for `render` and for replay pages.

        Args:
            state: one state, in NumPy arrays.
            commands: those that led to it, [P, ...], if they are known.

        Returns:
            Its picture. By default, a bar chart of what each player observes.
        """
        leaves = jax.tree.leaves(jax.device_get(self.observe(state).agents))
        features = np.concatenate([np.reshape(leaf, (self.spec.players, -1)) for leaf in leaves], -1)
        return charts.observations(features, self.spec.team_of)

    def render(self, state: Any, width: int = 512, height: int = 512) -> np.ndarray:
        """Draw a state as pixels. It runs on the host, and not under `jit`.

        Args:
            state: one state, with no batch axis.
            width: in pixels, from 64 to 4096.
            height: likewise.

        Returns:
            uint8 [height, width, 3], in RGB.
        """
        return raster.pixels(self.draw(jax.device_get(state)), width, height)

    def caveats(self, figures: Mapping[str, Any]) -> list[str]:
        """Say whether a limit, such as a number of slots, changed the episodes.

        Args:
            figures: the metrics of `TimeStep.info`, or their means over episodes.

        Returns:
            A sentence for each limit that did.
        """
        return []

    @property
    def action_names(self) -> tuple[str, ...]:
        """What each action means. A policy carries over only to an environment with the same."""
        return tuple(map(str, range(self.spec.actions)))

    @property
    def observation_layout(self) -> Any:
        """Whatever gives the features their meaning, beyond their number. A policy carries over only to the same."""
        return None

    @property
    def default_params(self) -> Any:
        """The `params` that `reset` uses when it is given none; `None` if it takes none."""
        return None

    @property
    def curriculum(self) -> Curriculum | None:
        """How `params` change in training; `None` where every episode is drawn alike."""
        return None

    @staticmethod
    def _written_out(settings: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        """Plain `settings` with the environment's shorthands spelt as its fields. Errors name keys after `prefix`."""
        return dict(settings)

    @property
    def scripts(self) -> Mapping[str, Script]:
        """The scripted opponents, by name. By default only `random`, which picks uniformly among legal actions."""

        def act_randomly(memory: Any, state: Any, key: Array) -> tuple[Any, Any]:
            return memory, self.commands(state, any_action(self.spec, self.observe(state), key))

        return {"random": Script(act_randomly)}


def is_finite_range(low: Any, high: Any) -> bool:
    """Whether actions can be spread from `low` up to `high` in float32, without overflow."""
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = (np.asarray(bound, np.float32) for bound in (low, high))
        return bool(np.all(np.isfinite(high - low) & np.isfinite(high + low) & (low <= high)))


def _checked_bounds(bounds: Any) -> tuple[float, float]:
    try:
        pair = np.asarray(bounds)
    except (TypeError, ValueError):  # ragged, or traced
        pair = np.empty(0)
    if pair.shape == (2,) and pair.dtype.kind in "iuf" and is_finite_range(*pair) and np.diff(np.float32(pair)) > 0:
        return float(pair[0]), float(pair[1])
    written = " ".join(repr(bounds).split())
    raise InputError(
        f"spec.bounds is {written:.80}, and continuous actions need two finite numbers, the lower first. "
        "Give bounds=(-1.0, 1.0), and scale each action to its own range in step."
    )


def checked_action(action: Any, shape: tuple[int, ...], advice: str) -> Array:
    """`action` as an array, if it has that `shape`. It may be a list."""
    action = jnp.asarray(action)
    chex.assert_shape(action, shape, custom_message=advice)
    return action


def alone(features: Array, actions: int) -> Observation:
    """The observation of an environment's only player, who sees `features`, [F], and may take any action."""
    return Observation(features[None], None, jnp.ones((1, actions), bool), jnp.ones(1, bool))


def shown(obs: Observation, matters: Array) -> Observation:
    """Blank where the action does not matter, so that a network which packs its rows spends nothing there."""
    return obs._replace(agents=select(matters, obs.agents, jax.tree.map(jnp.zeros_like, obs.agents)))


def any_action(spec: Spec, obs: Observation, key: Array) -> Array:
    """A uniformly random action of either kind, for an observation with any leading axes."""
    if spec.continuous:
        return jax.random.uniform(key, (*obs.active.shape, spec.actions), jnp.float32, *spec.bounds)
    return random_action(obs.mask, key)


def random_action(mask: Array, key: Array) -> Array:
    """A uniformly random legal action, int [...], for each row of `mask`, bool [..., N]."""
    return legal_action_at(mask, jax.random.uniform(key, mask.shape[:-1], jnp.float32))


def legal_action_at(mask: Array, rolls: Array) -> Array:
    """The legal action that lies `rolls`, in [0, 1), of the way through them."""
    passed = jnp.cumsum(mask, axis=-1, dtype=jnp.int32) <= (rolls * mask.sum(-1, dtype=jnp.int32))[..., None]
    return jnp.sum(passed, axis=-1, dtype=jnp.int32)

"""CodeCraft as an environment: a task's maps, builds and rewards on top of the engine."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import AfterValidator, Field

from jaxmarl.envs.codecraft import actions, engine, maps, observation, scoring, vision
from jaxmarl.envs.codecraft.bodies import STORAGE_PER_MODULE, Modules, module_counts, modules_of
from jaxmarl.envs.codecraft.orders import Orders, draw_luck
from jaxmarl.envs.codecraft.rules import Rules
from jaxmarl.envs.codecraft.state import NONE, State, new_drones, new_state
from jaxmarl.envs.interface import Environment, Observation, Script, Spec, TimeStep, checked_action
from jaxmarl.options import Count, Name, Natural, Positive, Share, options

MAX_CRYSTALS = 256


def _checked_kind(kind: str) -> str:
    module_counts(kind)
    return kind


DroneKind = Annotated[Name, AfterValidator(_checked_kind)]
Multiplier = Annotated[Positive, Field(le=1000)]


@options
class RuleOptions:
    """Multipliers on the prices of modules and of small drones, and on the damage that a mothership takes."""

    storage_cost: Multiplier = 1.0
    battery_cost: Multiplier = 1.0
    constructor_cost: Multiplier = 1.0
    engine_cost: Multiplier = 1.0
    shield_cost: Multiplier = 1.0
    size_cost: tuple[Multiplier, Multiplier, Multiplier, Multiplier] = (1.0, 1.0, 1.0, 1.0)  # for 1 to 4 modules
    mothership_damage: Multiplier = 1.0

    def arrays(self) -> Rules:
        modules = [self.storage_cost, self.battery_cost, self.constructor_cost, self.engine_cost, self.shield_cost]
        return Rules(jnp.array(modules), jnp.array(self.size_cost), jnp.float32(self.mothership_damage))


class Params(NamedTuple):
    """The options of the same names, as arrays that `reset` takes."""

    hardness: Array
    symmetry: Array
    rules: Rules


@options
class CodeCraft(Environment):
    """Two players, each commanding up to `max_drones` drones. A step is ten ticks."""

    levels: Annotated[tuple[maps.Level, ...], Field(min_length=1)]
    hardness: Annotated[Natural, Field(le=1_000_000)] = 0  # the level; one past the last means the last
    randomize: bool = True  # draw each game's level from 0 to `hardness`
    symmetry: Share = 1.0  # the chance that a map's crystals are mirrored through its centre
    starting_drone: DroneKind
    starting_resources: Natural = 0
    builds: Annotated[tuple[DroneKind, ...], Field(max_length=32)] = ()  # beyond the basic 1m
    max_ticks: Annotated[Count, Field(le=10_000_000)]
    rules: RuleOptions = RuleOptions()
    reward: scoring.Reward = scoring.Reward()
    max_drones: Annotated[Count, Field(le=128)] = 24  # for each side
    max_missiles: Annotated[Count, Field(le=512)] = 16  # in flight, for each side

    def __post_init__(self) -> None:
        room = STORAGE_PER_MODULE * module_counts(self.starting_drone)[0]
        if self.starting_resources > room:
            raise ValueError(f"a {self.starting_drone} stores at most {room} resources; lower starting_resources")
        if max(level.crystal_slots for level in self.levels) > MAX_CRYSTALS:
            raise ValueError(f"a map holds at most {MAX_CRYSTALS} crystals; give the level fewer or smaller clusters")

    @cached_property
    def spec(self) -> Spec:
        return Spec(
            team_of=(0, 1),
            units=(self.max_drones,),
            actions=actions.FIRST_EXTRA_BUILD + len(self.builds),
            max_steps=-(-self.max_ticks // engine.TICKS_PER_STEP),
            observation=jax.eval_shape(lambda: self.reset(jax.random.key(0))[1]),
        )

    @property
    def default_params(self) -> Params:
        return Params(jnp.int32(self.hardness), jnp.float32(self.symmetry), self.rules.arrays())

    @property
    def action_names(self) -> tuple[str, ...]:
        return (*actions.NAMES, *(f"build {kind}" for kind in self.builds))

    @property
    def scripts(self) -> Mapping[str, Script]:
        return {**super().scripts, "idle": Script(self._stand_and_fire)}

    def reset(self, key: Array, params: Params | None = None) -> tuple[State, Observation]:
        params = self.default_params if params is None else params
        bounds, crystals, *spawn = maps.draw_map(self.levels, params.hardness, self.randomize, params.symmetry, key)
        first = np.broadcast_to(np.arange(self.max_drones) == 0, (2, self.max_drones))
        x, y = (first * position[:, None] for position in spawn)
        modules = Modules(*(first * count for count in modules_of([self.starting_drone])))
        drones = new_drones(modules, x, y, max(constructors for _, _, constructors, _, _ in self._kinds))
        drones = drones._replace(stock=first * jnp.int32(self.starting_resources))
        state = new_state(drones, crystals, bounds, params.rules, self.max_ticks, self.max_missiles)
        state = vision.remember_crystals(state)
        return state, self.observe(state)

    def observe(self, state: State) -> Observation:
        agents, world = observation.entities(state)
        return Observation(agents, world, actions.legal_actions(state, self._catalogue), state.drones.alive)

    def step(self, state: State, action: Array, key: Array) -> tuple[State, TimeStep]:
        return self.execute(state, self.commands(state, action), key)

    def commands(self, state: State, action: Array) -> Orders:
        action = checked_action(action, (2, self.max_drones), "Give one action for each side and drone slot.")
        has_carriers = any(storage > 0 and constructors == 0 for storage, _, constructors, _, _ in self._kinds)
        return actions.orders_for(state, action, self._catalogue, deposits=has_carriers)

    def execute(self, state: State, commands: Orders, key: Array) -> tuple[State, TimeStep]:
        after, _ = engine.advance(state, commands, draw_luck(state, key))
        blocked = after.tally.builds_blocked + actions.builds_masked_by_capacity(state, self._catalogue)
        after = after._replace(tally=after.tally._replace(builds_blocked=blocked))
        reward = scoring.potential(after.drones, self.reward) - scoring.potential(state.drones, self.reward)
        # The clock is observed, so running out of time is a true ending.
        return after, TimeStep(self.observe(after), reward, after.over, jnp.array(False), scoring.episode_info(after))

    @property
    def _catalogue(self) -> Modules:
        return modules_of([actions.BASIC_DRONE, *self.builds])

    @property
    def _kinds(self) -> list[list[int]]:
        return [module_counts(kind) for kind in (self.starting_drone, *self.builds)]

    def _stand_and_fire(self, memory: Any, state: State, key: Array) -> tuple[Any, Orders]:
        orders = self.commands(state, jnp.full((2, self.max_drones), actions.STAY))
        return memory, orders._replace(harvest=jnp.full_like(orders.harvest, NONE))

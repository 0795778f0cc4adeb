"""Playing a fixed number of whole games against an opponent, half from each seat."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh
from scipy.special import stdtrit

from jaxmarl.arrays import key_of_device, select
from jaxmarl.envs import Environment, Versus
from jaxmarl.learners import Policy
from jaxmarl.options import unknown
from jaxmarl.runs.devices import AXIS, SAME, SPLIT, on_devices

SELF = "self"  # the opponent that is the policy itself
Z_95 = 1.959964

Results = dict[str, dict[str, Any]]  # opponent -> `episodes`, each figure's mean, and `interval`


class Evaluator:
    """Plays `policy_of(shared)` in the two-team `game`, `batch` games at a time."""

    def __init__(
        self, game: Environment, opponents: Sequence[str], policy_of: Callable[[Any], Policy], mesh: Mesh, batch: int
    ):
        for opponent in opponents:
            if opponent != SELF and opponent not in game.scripts:
                raise unknown("opponent", opponent, [*game.scripts, SELF])
        self._batch = math.ceil(batch / mesh.size) * mesh.size
        self._players = {
            opponent: on_devices(partial(_play, game, opponent, policy_of), mesh, (SAME, SAME, SPLIT), SPLIT)
            for opponent in opponents
        }

    def __call__(self, shared: Any, episodes: int, seed: int) -> Results:
        results = {}
        for opponent, play in self._players.items():
            firsts = range(0, episodes, self._batch)
            batches = [
                jax.device_get(play(shared, np.uint32(seed), first + np.arange(self._batch))) for first in firsts
            ]
            figures = {name: np.concatenate([batch[name] for batch in batches])[:episodes] for name in batches[0]}
            results[opponent] = summarize(figures)
        return results


def summarize(figures: dict[str, np.ndarray]) -> dict[str, Any]:
    """The mean of each figure over the games, and its 95% interval."""
    means = {name: float(np.mean(values, dtype=np.float64)) for name, values in figures.items()}
    intervals = {name: interval(values, is_rate=name.endswith("_rate")) for name, values in figures.items()}
    return {"episodes": len(figures["return"]), **means, "interval": intervals}


def interval(values: np.ndarray, is_rate: bool) -> list[float] | None:
    """Wilson's interval for a rate, which holds near 0 and 1 too; otherwise Student's, which needs two values."""
    count, mean = len(values), float(np.mean(values, dtype=np.float64))
    if is_rate:
        pull = Z_95**2 / count
        centre = (mean + pull / 2) / (1 + pull)
        margin = math.sqrt(pull * (mean * (1 - mean) + pull / 4)) / (1 + pull)
        return [max(centre - margin, 0.0), min(centre + margin, 1.0)]
    if count < 2:
        return None
    margin = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1, dtype=np.float64)) / math.sqrt(count)
    return [mean - margin, mean + margin]


def _play(
    game: Environment, opponent: str, policy_of: Callable[[Any], Policy], shared: Any, seed: Array, number: Array
) -> dict[str, Array]:
    """The figures of the games with these `number`s, [games] each. A game's number fixes its map and its seat."""
    count, seat, policy = len(number), number % 2, policy_of(shared)
    # A branch of the seed that training never takes.
    _, _, map_key, play_key = jax.random.split(jax.random.key(seed), 4)
    map_keys = jax.vmap(jax.random.fold_in, (None, 0))(map_key, number)
    play_key = key_of_device(jax.random.fold_in(play_key, number[0]), AXIS)
    if opponent == SELF:
        env, ours = game, jnp.array(game.spec.team_of) == seat[:, None]
        state, obs = jax.vmap(game.reset)(map_keys)
    else:
        env = versus = Versus(game, opponent)
        ours = jnp.ones((count, versus.spec.players), bool)
        state, obs = jax.vmap(lambda key, seat: versus.reset(key, seat=seat))(map_keys, seat)
    step = jax.jit(jax.vmap(env.step))

    def advance(carry: Any) -> Any:
        time, state, obs, memory, over, figures = carry
        keys = jax.random.split(jax.random.fold_in(play_key, time), count + 1)
        # A finished game shows the policy nothing, so that a network which packs its rows spends nothing on it.
        agents = select(over, jax.tree.map(jnp.zeros_like, obs.agents), obs.agents)
        memory, action = policy.act(memory, obs._replace(agents=agents), keys[0])
        state, timestep = step(state, action, keys[1:])
        now = {"return": figures["return"] + timestep.reward, "length": figures["length"] + 1, **timestep.info}
        return time + 1, state, timestep.obs, memory, over | timestep.ended, select(over, figures, now)

    action = jnp.zeros(obs.active.shape, jnp.int32)
    names = ["return", "length", *step.eval_shape(state, action, map_keys)[1].info]
    zeros = {name: jnp.zeros(ours.shape, jnp.float32) for name in names}
    start = (jnp.int32(0), state, obs, policy.initial_carry((count,)), jnp.zeros(count, bool), zeros)
    *_, figures = lax.while_loop(lambda carry: ~carry[4].all(), advance, start)
    return {name: jnp.mean(values, axis=-1, where=ours) for name, values in figures.items()}

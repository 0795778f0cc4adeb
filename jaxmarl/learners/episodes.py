"""Playing whole episodes of a game for one player, B at a time, and fitting them into iterations of a fixed size."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxmarl.arrays import select
from jaxmarl.envs.interface import Environment
from jaxmarl.learners import categorical
from jaxmarl.learners.interface import Mean, Metrics, as_environment, as_inference, with_running_totals

T = TypeVar("T")
Player = Callable[[Array], tuple[Array, Any]]  # observations [B, features] -> (logits [B, N], what to keep as `obs`)


class Episodes(NamedTuple):
    """[time, B, ...] each, padded at the end."""

    obs: Any  # whatever the network reads
    mask: Array  # bool [time, B, N]: legal actions
    action: Array
    reward: Array  # what followed the action
    valid: Array  # bool: false in the padding

    @property
    def length(self) -> Array:
        """int [B]."""
        return self.valid.sum(0)


class Played(NamedTuple):
    episodes: Episodes
    state: Any  # [B, ...]: where each episode ended
    info: dict[str, Array]  # [B, 1] each: of its last step

    @property
    def metrics(self) -> Metrics:
        figures = {"return": self.episodes.reward.sum(0), "length": self.episodes.length, **self.info}
        return with_running_totals({f"episode/{name}": Mean.of(values) for name, values in figures.items()})


@as_environment
def starts(env: Environment, key: Array, count: int) -> Any:
    return jax.vmap(env.reset)(jax.random.split(key, count))[0]


def seen(env: Environment, state: Any) -> Array:
    """The player's observation of each of B states, [B, features]."""
    return jax.vmap(env.observe)(state).agents[:, 0]


@as_environment
def play(
    env: Environment,
    player: Player,
    state: Any,
    key: Array,
    length: int,
    until: Callable[[Array, Array], Array] | None = None,
    may_stop: bool = False,
) -> Played:
    """One episode from each `state`, of at most `length` decisions.

    `until(features, decisions made)`, bool [B], takes the place of the game's own ending. With `may_stop` there is
    one more action, the last, which ends the episode and leaves the game as it is.
    """
    obs, (roll_key, step_key) = jax.vmap(env.observe)(state), jax.random.split(key)
    count, step = len(obs.active), jax.jit(jax.vmap(env.step))
    rolls = jax.random.uniform(roll_key, (length, count))

    def decide(time: Array, state: Any, obs: Any, over: Array) -> tuple[Episodes, Any, Any, Array]:
        logits, kept = as_inference(player)(obs.agents[:, 0])
        mask = jnp.pad(obs.mask[:, 0], ((0, 0), (0, int(may_stop))), constant_values=True)
        action = categorical.at_roll(categorical.log_probabilities(logits, mask), rolls[time])
        keys = jax.random.split(jax.random.fold_in(step_key, time), count)
        after, timestep = step(state, jnp.minimum(action, env.spec.actions - 1)[:, None], keys)
        rests = over | (action == env.spec.actions)
        ended = timestep.ended if until is None else until(timestep.obs.agents[:, 0], time + 1)
        row = Episodes(kept, mask, action, jnp.where(rests, 0, timestep.reward[:, 0]), ~over)
        return row, select(rests, state, after), timestep, rests | ended

    def advance(carry: tuple[Array, Any, Array, Played]) -> tuple[Array, Any, Array, Played]:
        time, obs, over, played = carry
        row, state, timestep, now_over = decide(time, played.state, obs, over)
        episodes = jax.tree.map(lambda rows, new: lax.dynamic_update_index_in_dim(rows, new, time, 0), played[0], row)
        return time + 1, timestep.obs, now_over, Played(episodes, state, select(over, played.info, timestep.info))

    time = jnp.int32(0)
    over = jnp.zeros(count, bool) if until is None else until(obs.agents[:, 0], time)
    row, _, timestep, _ = jax.eval_shape(decide, time, state, obs, over)
    blank = jax.tree.map(lambda leaf: jnp.zeros((length, *leaf.shape), leaf.dtype), row)
    start = time, obs, over, Played(blank, state, jax.tree.map(jnp.zeros_like, timestep.info))
    return lax.while_loop(lambda carry: (carry[0] < length) & ~carry[2].all(), advance, start)[3]


def fill_iteration(
    epoch: Callable[[Any, T, Array], tuple[Any, T, Metrics]], shared: Any, local: T, key: Array, size: int
) -> tuple[Any, T, Metrics]:
    """Repeat `epoch` until `size` more steps are taken, and add up its metrics. No epoch may take over `size`.

    An epoch adds its steps to `shared.surplus`. `size` of them then move to `shared.steps`, and the rest count towards
    the next iteration. So seeds whose episodes differ in length still meet at the same steps.
    """
    epoch = jax.jit(epoch)  # so that it is traced once

    def repeat(carry: tuple[Array, Any, T, Metrics]) -> tuple[Array, Any, T, Metrics]:
        done, shared, local, totals = carry
        shared, local, metrics = epoch(shared, local, jax.random.fold_in(key, done))
        return done + 1, shared, local, jax.tree.map(jnp.add, totals, metrics)

    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(epoch, shared, local, key)[2])
    start = jnp.int32(0), shared, local, zeros
    _, shared, local, metrics = lax.while_loop(lambda carry: carry[1].surplus < size, repeat, start)
    return shared._replace(steps=shared.steps.plus(size), surplus=shared.surplus - size), local, metrics

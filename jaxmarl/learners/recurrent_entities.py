"""Players who see lists of entities and remember them: a recurrent core in front of their network."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
from jax import Array

from jaxmarl.base.arrays import merge_axes, swapped
from jaxmarl.envs.interface import Observation, Spec
from jaxmarl.learners import entities
from jaxmarl.learners.entities import STATISTICS_STRIDE, EntityModel, ModelStep
from jaxmarl.networks import EntityMemory


class _Sequence(NamedTuple):
    """What `RecurrentModel` puts in a row's `obs.agents`."""

    seen: Any  # [rows, time, ...]
    first: Array  # bool [rows, time]: an episode begins
    carry: Array  # [rows, H]: at the row's start


def model(spec: Spec, config: Any) -> "EntityModel | RecurrentModel":
    """`entities.model`, for a `config` that also has `recurrent` and `hidden`."""
    inner = entities.model(spec, config)
    return RecurrentModel(inner, EntityMemory(config.hidden)) if config.recurrent else inner


@dataclass(frozen=True)
class RecurrentModel:
    """A row is one player's whole rollout. Only the `core` runs step by step: `inner` takes all the steps at once.

    The parameters and the statistics each have a part for the `memory`, and one for the `network`.
    """

    inner: EntityModel
    core: EntityMemory

    def init(self, key: Array, obs: Observation, axis_name: str | None) -> tuple[Any, Any]:
        """The parameters, and the statistics of the inputs."""
        core_key, inner_key = jax.random.split(key)
        agents = self.inner.flat(obs).agents
        carry = self.initial_carry((len(agents["globals"]),))
        variables = self.core.init(core_key, carry, _as_one_step(agents))
        seen = self.core.update_statistics(variables["statistics"], agents, axis_name)
        params, statistics = self.inner.init(inner_key, obs, axis_name, context=carry)
        return {"memory": variables["params"], "network": params}, {"memory": seen, "network": statistics}

    def depths(self, params: Any) -> Any:
        inner = self.inner.depths(params["network"])
        return inner and {"memory": self.core.depths(params["memory"]), "network": inner}

    def update_statistics(self, statistics: Any, params: Any, obs: Observation, axis_name: str | None) -> Any:
        """`statistics`, with `obs`, [time, ...], merged in."""
        agents = jax.tree.map(lambda leaf: leaf[::STATISTICS_STRIDE], obs.agents)
        return {
            "memory": self.core.update_statistics(statistics["memory"], agents, axis_name),
            "network": self.inner.update_statistics(statistics["network"], params["network"], obs, axis_name),
        }

    def initial_carry(self, shape: tuple[int, ...]) -> Array:
        """[*shape, H], for a `shape` of [..., P] players."""
        return self.core.initial_carry(shape)

    def step(self, statistics: Any, params: Any, carry: Array, obs: Observation) -> ModelStep:
        carry, logits, value = self.unroll(statistics, params, carry, _as_one_step(obs))
        return ModelStep(carry, logits[0], value[0])

    def act(self, statistics: Any, params: Any, carry: Array, obs: Observation) -> tuple[Array, Array]:
        carry, logits, _ = self.step(statistics, params, carry, obs)
        return carry, logits

    def unroll(self, statistics: Any, params: Any, carry: Array, obs: Observation) -> ModelStep:
        """Steps of one episode, [time, ..., P, ...], from a `carry` of [..., P, H]."""
        steps = obs.active.shape[: carry.ndim]
        rows = self.inner.flat(obs)
        agents = _split(rows.agents, (steps[0], -1))
        after, context = self._remember(statistics, params, carry.reshape(-1, self.core.width), agents)
        logits, value = _split(self._decide(statistics, params, rows, context), steps)
        return ModelStep(after.reshape(carry.shape), logits, value)

    def replay(self, statistics: Any, params: Any, rows: Observation, key: Array | None = None) -> tuple[Array, Array]:
        """The logits, [rows, time, *U, N], and the values, [rows, time], of what `rows` has laid out."""
        seen, first, carry = rows.agents
        _, context = self._remember(statistics, params, carry, *swapped((seen, first)))
        samples = merge_axes(rows._replace(agents=seen), 2)
        outputs = self._decide(statistics, params, samples, swapped(context), learning=True, key=key)
        return _split(outputs, first.shape)

    def rows(self, obs: Observation, first: Array, carry: Array, rest: Any) -> tuple[Observation, Any]:
        """A rollout's observations and the `rest` of it, [time, G, P, ...], as [G x P, time, ...].

        `first`, bool [time, G], marks the steps that begin an episode, and `carry`, [G, P, H], is that before them all.
        """
        samples = self.inner.flat(obs), merge_axes(rest, 3)
        obs, rest = swapped(_split(samples, (len(first), -1)))
        first = first.T.repeat(carry.shape[1], axis=0)
        return obs._replace(agents=_Sequence(obs.agents, first, merge_axes(carry, 2))), rest

    def _remember(self, statistics: Any, params: Any, carry: Array, agents: Any, first: Array | None = None) -> Any:
        return self.core.apply({"params": params["memory"], "statistics": statistics["memory"]}, carry, agents, first)

    def _decide(self, statistics: Any, params: Any, samples: Observation, context: Array, **mode: Any) -> Any:
        """The two leading axes of `context` make the one of `samples`."""
        context = merge_axes(context, 2)
        return self.inner.apply(statistics["network"], params["network"], samples, context=context, **mode)


def _as_one_step(tree: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[None], tree)


def _split(tree: Any, axes: tuple[int, ...]) -> Any:
    """With these `axes` in place of the first of every leaf."""
    return jax.tree.map(lambda leaf: leaf.reshape(*axes, *leaf.shape[1:]), tree)

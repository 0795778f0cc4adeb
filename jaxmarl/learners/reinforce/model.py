"""The network, as a learner of whole episodes acts with it and learns it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl.arrays import merge_axes
from jaxmarl.envs.interface import Observation, Spec
from jaxmarl.learners import categorical
from jaxmarl.learners.episodes import Player
from jaxmarl.learners.interface import Insight, OpenPolicy, Policy
from jaxmarl.learners.reinforce.config import Config
from jaxmarl.learners.reinforce.objective import Network
from jaxmarl.learners.spaces import scaled, surroundings
from jaxmarl.networks import episodic
from jaxmarl.networks.episodic import Context
from jaxmarl.packing import map_live, rows_at

NO_CONTEXT = Context()


@dataclass(frozen=True)
class Model:
    spec: Spec
    config: Config

    def scaled(self, features: Array) -> Array:
        return scaled(features, self.spec) if self.config.scale_observations else features

    def inputs(self, features: Array) -> Array:
        """What the first layer reads of an observation."""
        if not (self.config.radius and self.spec.grid):
            return self.scaled(features)
        return jnp.concatenate([self.scaled(features), surroundings(features, self.spec.grid, self.config.radius)], -1)

    @property
    def width(self) -> int:
        """Of `inputs`."""
        return jax.eval_shape(self.inputs, self.spec.observation.agents).shape[-1]

    def player(self, params: Any, context: Context = NO_CONTEXT) -> Player:
        """It keeps the first layer's product, which is most of the work, for `network`."""

        def choose(features: Array) -> tuple[Array, Any]:
            inputs = self.inputs(features)
            product = episodic.product(params, inputs)
            kept = inputs > 0 if self.spec.grid and not self.spec.feature_scales else inputs  # a quarter of the bytes
            return episodic.outputs(params, product, context)[0], (kept, product)

        return choose

    def policy(self, params: Any) -> Policy:
        def act(carry: Any, obs: Observation, key: Array) -> tuple[Any, Array]:
            log_probs = categorical.log_probabilities(self.player(params)(obs.agents)[0], obs.mask)
            return carry, categorical.sample(log_probs, key)

        def explain(carry: Any, obs: Observation) -> tuple[Any, Insight]:
            logits, value = episodic.outputs(params, episodic.product(params, self.inputs(obs.agents)), NO_CONTEXT)
            return carry, Insight(jnp.exp(categorical.log_probabilities(logits, obs.mask)), value=value)

        return OpenPolicy.of(Policy(lambda shape: (), act), explain, players=1)

    def network(self, valid: Array, context_of: Callable[[Any], Context] = lambda params: NO_CONTEXT) -> Network:
        """For episodes that the same weights have played, where `valid`, [time, B]. Their padding costs nothing."""

        def of_rows(learned: tuple[Any, Context], kept: Any, rows: Array) -> tuple[Array, Array | None]:
            (params, context), (inputs, known) = learned, rows_at(kept, rows)
            product = episodic.product(params, jnp.float32(inputs), known)
            return episodic.outputs(params, product, rows_at(context, rows % valid.shape[1]))

        def network(params: Any, kept: Any) -> tuple[Array, Array | None]:
            outputs = map_live(of_rows, (params, context_of(params)), merge_axes(kept, 2), valid.ravel())
            return jax.tree.map(lambda leaf: leaf.reshape(*valid.shape, *leaf.shape[1:]), outputs)

        return network

"""From a batch of samples to new weights."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from jax.flatten_util import ravel_pytree
from jax.typing import ArrayLike

from jaxmarl.arrays import device_count, total_over_devices
from jaxmarl.learners import optimizers
from jaxmarl.learners.interface import Mean, Metrics
from jaxmarl.learners.ppo.config import Config
from jaxmarl.learners.ppo.objective import Batch, Network, loss
from jaxmarl.options import InputError
from jaxmarl.packing import rows_at

init_optimizer = optimizers.init


def update(
    params: Any,
    optimizer_state: optax.OptState,
    network: Network,
    batch: Batch,
    key: Array,
    config: Config,
    steps: ArrayLike = 0,
    axis_name: str | None = None,
) -> tuple[Any, optax.OptState, Metrics]:
    """`config.epochs` shuffled passes over `batch`, [B, ...]. Returns new `params`, optimiser state, and metrics.

    With an `axis_name`, `batch` is this device's share and `key` should be its own. Advantage moments, gradients and
    metrics are then those of all devices together.
    """
    samples, devices = len(batch.value), device_count(axis_name)
    if config.minibatch % devices or samples * devices % (config.minibatch * config.accumulate):
        raise InputError(
            f"{samples} samples on each of {devices} devices do not divide into updates of {config.accumulate} "
            f"minibatches of {config.minibatch}. Change minibatch or accumulate."
        )
    batch = prepared(batch, config, axis_name)

    def take_step(carry: tuple[Any, optax.OptState], rows: Array) -> tuple[tuple[Any, optax.OptState], Metrics]:
        slope, metrics = gradient(carry[0], network, rows_at(batch, rows), config, steps, axis_name)
        metrics["gradient_norm"] = Mean.of(jnp.linalg.norm(ravel_pytree(slope)[0]))
        return optimizers.apply(*carry, slope, config, steps), metrics

    orders = jnp.argsort(jax.random.bits(key, (config.epochs, samples)), axis=-1)
    updates = orders.reshape(-1, config.accumulate, config.minibatch // devices)
    (params, optimizer_state), metrics = lax.scan(take_step, (params, optimizer_state), updates)
    return params, optimizer_state, total_over_devices(jax.tree.map(jnp.sum, metrics), axis_name)


def gradient(
    params: Any,
    network: Network,
    minibatches: Batch,
    config: Config,
    steps: ArrayLike = 0,
    axis_name: str | None = None,
) -> tuple[Any, Metrics]:
    """The loss's gradient, averaged over `minibatches`, [count, B, ...], and devices; and this device's metrics."""
    flat, unflatten = ravel_pytree(params)

    def accumulate(total: Array, minibatch: Batch) -> tuple[Array, Metrics]:
        slope, metrics = jax.grad(loss, has_aux=True)(params, network, minibatch, config, steps)
        return total + ravel_pytree(slope)[0], metrics

    total, metrics = lax.scan(accumulate, jnp.zeros_like(flat), minibatches)
    mean = total_over_devices(total, axis_name) / (len(minibatches.value) * device_count(axis_name))
    return unflatten(mean), jax.tree.map(jnp.sum, metrics)


def prepared(batch: Batch, config: Config, axis_name: str | None) -> Batch:
    """`batch` with its advantages standardised over all devices, if `config` says so. The dead do not count."""
    if not config.normalize_advantages:
        return batch
    alive = batch.obs.active.reshape(*batch.advantage.shape, -1).any(-1)
    centred = batch.advantage - total_over_devices(Mean.of(batch.advantage, alive), axis_name).value
    deviation = jnp.sqrt(total_over_devices(Mean.of(centred**2, alive), axis_name).value)
    return batch._replace(advantage=centred / (deviation + 1e-8))

"""Adam, RMSProp and SGD, with the constants of PyTorch and DeepCodeCraft."""

from typing import Annotated, Any, Literal

import jax
import optax
from jax.flatten_util import ravel_pytree
from jax.typing import ArrayLike
from pydantic import BeforeValidator, Field

from jaxmarl.learners.schedules import Scheduled, value_at
from jaxmarl.options import Positive, Share, lower_case, options


@options
class OptimizerConfig:
    optimizer: Annotated[Literal["adam", "rmsprop", "sgd"], BeforeValidator(lower_case)] = "adam"
    lr: Scheduled = 3e-4
    momentum: Annotated[Share, Field(lt=1)] = 0.9  # for Adam, its first beta
    max_grad_norm: Positive = 20.0


def init(params: Any, config: OptimizerConfig) -> optax.OptState:
    return _direction(config).init(ravel_pytree(params)[0])


def apply(
    params: Any, state: optax.OptState, gradient: Any, config: OptimizerConfig, steps: ArrayLike
) -> tuple[Any, Any]:
    """Clip `gradient` and take one step down it, at the rate for `steps`. Returns the new `params` and `state`."""
    # On one flat vector the optimiser is a few kernels to compile, rather than a few for each array.
    flat, unflatten = ravel_pytree(gradient)
    direction, state = _direction(config).update(flat, state)
    rate = value_at(config.lr, steps)
    return jax.tree.map(lambda weights, change: weights - rate * change, params, unflatten(direction)), state


def _direction(config: OptimizerConfig) -> optax.GradientTransformation:
    scaling = {
        "adam": [optax.scale_by_adam(b1=config.momentum, eps=1e-5)],
        "rmsprop": [optax.scale_by_rms(0.99, eps=1e-8, eps_in_sqrt=False), optax.trace(config.momentum)],
        "sgd": [optax.trace(config.momentum)],
    }
    return optax.chain(optax.clip_by_global_norm(config.max_grad_norm), *scaling[config.optimizer])

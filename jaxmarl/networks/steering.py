"""A light network for units that move by turning: an MLP over an egocentric view, and a head that steers.

The MLP gives each landmark a pull, which may be negative. The pulls add up to a direction, and each move's logit
rises with how well it follows that. So "go there" is one number to learn, whichever side "there" is on. It is a learned
form of the steering behaviours of Reynolds (1999). Inputs are laid out as for an `EntityNetwork`.
"""

import math
from functools import partial
from typing import Annotated, Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import Field

from jaxmarl.base.arrays import padded, select
from jaxmarl.base.options import Count, Natural, Positive, options
from jaxmarl.base.packing import map_live, rows_at
from jaxmarl.base.platforms import for_accelerator
from jaxmarl.networks import egocentric, layers, magnitudes
from jaxmarl.networks.layers import Layout, ParamTree, Width
from jaxmarl.networks.lists import Lists, controlled, lists_in

Turns = tuple[float | None, ...]
Nearest = Annotated[Natural, Field(le=32)]

WORLD_GLOBALS = 32  # the most that the critic has room for
_ROWS_AT_ONCE = 256  # so few that their activations stay in the cache
_REPORT = 16  # numbers that each unit passes to the team's critic
_RELU_GAIN = math.sqrt(6)  # on `dense_layout`'s bound, for a layer to preserve the variance
_HEAD_GAIN = 0.02  # so that the first policy is nearly uniform


@options
class SteeringSizes:
    """The hyperparameters of a `SteeringNetwork`."""

    width: Width = 64
    """Width of the hidden layers, of each unit's MLP and of the critic's."""
    layers: Annotated[Count, Field(le=16)] = 2
    """Number of hidden layers in each unit's MLP."""
    allies: Nearest = 3
    """Number of nearest other allies that each unit sees."""
    enemies: Nearest = 3
    """Number of nearest enemies that each unit sees."""
    minerals: Nearest = 2
    """Number of nearest minerals that each unit sees."""
    tiles: Nearest = 0
    """Number of nearest map tiles that each unit sees."""
    reach: Positive = 300.0
    """Distance within which entities count as near, in map units."""
    pulls: bool = True
    """Let each landmark's pull add to the logits of the moves; without, the MLP alone gives them."""
    mirror: bool = True
    """Play a situation and its mirror image alike, with left and right swapped."""

    @property
    def counts(self) -> dict[str, int]:
        counts = {"allies": self.allies, "enemies": self.enemies, "minerals": self.minerals, "tiles": self.tiles}
        return {name: count for name, count in counts.items() if count}


class _Learned(NamedTuple):
    """The inputs that gradients reach."""

    weights: ParamTree
    context: Array | None  # [B, H]


class _Data(NamedTuple):
    fields: dict[str, egocentric.Field]
    overall: Array  # [B, features]: the globals, and the totals of each list


class SteeringNetwork(nn.Module):
    """A policy for each unit, and a centralised critic that sums what the units report and what `world` holds.

    Besides `params` it has a `statistics` collection for scaling, which only `update_statistics` changes.

    Args:
        turns: for each of a unit's N outputs, the radians by which that action turns it to the left before it moves;
            or `None` if it is no move.
        sizes: the hyperparameters.
    """

    turns: Turns
    sizes: SteeringSizes = SteeringSizes()

    @nn.compact
    def __call__(self, agents: Lists, world: Lists, context: Array | None = None) -> tuple[Array, Array]:
        """The policy and the value of B samples, each with D slots for units.

        Args:
            agents: `globals` and the lists of entities that the policy sees.
            world: what only the critic sees: further lists, and perhaps up to 32 `globals`.
            context: [B, H]: more inputs for every unit and for the critic, such as a memory's output.

        Returns:
            The logits, [B, D, N], which are 0 for inactive units; and the team's value, [B].
        """
        empty = jax.tree.map(lambda rows: magnitudes.empty(rows.shape[-1]), _attributes(agents, world))
        seen = self.variable("statistics", "inputs", lambda: empty).value
        factors = {name: magnitudes.factors(each) for name, each in seen.items()}
        lists = lists_in(agents)
        totals = [egocentric.totals(name, each, factors[name]) for name, each in lists.items()]
        data = _Data(
            fields={name: egocentric.field_of(each, factors[name]) for name, each in lists.items()},
            overall=jnp.concatenate([egocentric.scaled(agents["globals"], factors["globals"]), *totals], axis=-1),
        )
        hidden = [egocentric.totals(name, each, factors[f"world {name}"]) for name, each in lists_in(world).items()]
        hidden.append(egocentric.scaled(_world_globals(agents, world), factors["world globals"]))
        shared = [data.overall, *([] if context is None else [context])]
        weights = self.param("weights", layers.draw, self._layout(data, shared, hidden))

        live = controlled(agents)
        each_unit = partial(_unit_outputs, self.sizes, self.turns)
        outputs = _on_live_rows(each_unit, _Learned(weights["unit"], context), data, live.ravel())
        logits, reports = (each.reshape(*live.shape, -1) for each in outputs)
        summary = layers.mlp(weights["critic"], jnp.concatenate([reports.sum(1) / 2, *shared, *hidden], axis=-1))
        return logits, layers.dense(weights["value"], summary)[:, 0]

    @nn.nowrap
    def update_statistics(self, statistics: Any, agents: Lists, world: Lists, axis_name: str | None = None) -> Any:
        """Merge samples into the running magnitudes of the inputs.

        Args:
            statistics: the `statistics` collection.
            agents: the policy's inputs, [B, ...].
            world: the critic's lists.
            axis_name: that of the devices, whose samples all count.

        Returns:
            The new collection.
        """
        seen = statistics["inputs"]
        rows = _attributes(agents, world)
        return {"inputs": {name: magnitudes.update(seen[name], rows[name], axis_name) for name in rows}}

    @nn.nowrap
    def _layout(self, data: _Data, shared: list[Array], hidden: list[Array]) -> Layout:
        sizes = self.sizes
        view = jax.eval_shape(partial(_view, sizes), data, jnp.zeros(1, jnp.int32))
        shared_width, hidden_width = (sum(each.shape[-1] for each in parts) for parts in (shared, hidden))
        layer = partial(layers.dense_layout, gain=_RELU_GAIN, bias=False)
        choices = len(self.turns) + sizes.pulls * view.ahead.shape[-1]
        unit = {
            "trunk": layers.mlp_layout(view.features.shape[-1] + shared_width, [sizes.width] * sizes.layers, layer),
            "policy": layers.dense_layout(sizes.width, choices, _HEAD_GAIN, bias=False),
            "report": layers.dense_layout(sizes.width, _REPORT, math.sqrt(3), bias=False),
        }
        critic = layers.mlp_layout(_REPORT + shared_width + hidden_width, [sizes.width] * 2, layer)
        return {"unit": unit, "critic": critic, "value": layers.dense_layout(sizes.width, 1, gain=0.0)}


def _world_globals(agents: Lists, world: Lists | None) -> Array:
    """Always as wide, so that a policy carries over to a game that tells its critic less."""
    return padded((world or {}).get("globals", agents["globals"][:, :0]), WORLD_GLOBALS)


def _attributes(agents: Lists, world: Lists) -> dict[str, Array]:
    """All that is scaled by its magnitude, which leaves out the poses."""
    rows = {"globals": agents["globals"], "world globals": _world_globals(agents, world)}
    for prefix, view in (("", agents), ("world ", world)):
        for name, each in lists_in(view).items():
            attributes = each["rows"][..., egocentric.pose_width(name) :]
            rows[prefix + name] = jnp.where(each["present"][..., None], attributes, 0)
    return rows


def _on_live_rows(function: Any, learned: _Learned, data: _Data, live: Array) -> Any:
    if not for_accelerator():
        return map_live(function, learned, data, live, chunks=-(-live.size // _ROWS_AT_ONCE))
    # So small a network costs it less on the empty slots than packing the others would.
    outputs = function(learned, data, jnp.arange(live.size))
    return select(live, outputs, jax.tree.map(jnp.zeros_like, outputs))


def _view(sizes: SteeringSizes, data: _Data, rows: Array) -> egocentric.View:
    return egocentric.view(data.fields, sizes.counts, sizes.reach, sizes.mirror, rows)


def _unit_outputs(
    sizes: SteeringSizes, turns: Turns, learned: _Learned, data: _Data, rows: Array
) -> tuple[Array, Array]:
    """The logits of the units at these `rows`, and their reports to the critic."""
    weights = learned.weights
    view = _view(sizes, data, rows)
    sample = rows // data.fields["allies"].x.shape[1]
    shared = jax.tree.leaves(rows_at((data.overall, learned.context), sample))
    trunk = layers.mlp(weights["trunk"], jnp.concatenate([view.features, *shared], axis=-1))
    logits, pulls = jnp.split(layers.dense(weights["policy"], trunk), [len(turns)], axis=-1)
    if sizes.pulls:
        forwards, leftwards = _directions(turns)
        logits += (pulls * view.ahead).sum(-1, keepdims=True) * forwards
        logits += (pulls * view.left).sum(-1, keepdims=True) * leftwards
    if sizes.mirror:
        logits = jnp.where(view.is_mirrored, logits[:, _mirror_images(turns)], logits)
    return logits, layers.dense(weights["report"], trunk)


def _directions(turns: Turns) -> np.ndarray:
    """[2, N]. A slight turn counts as much to its side as a sharp one: step after step, it turns as far."""
    return np.array([(0, 0) if turn is None else (math.cos(turn), np.sign(turn)) for turn in turns], np.float32).T


def _mirror_images(turns: Turns) -> np.ndarray:
    """int [N]: the action that does in a mirror what each does."""
    return np.array([turns.index(-turn) if turn else action for action, turn in enumerate(turns)])

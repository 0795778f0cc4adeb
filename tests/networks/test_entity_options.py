from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmarl.base.arrays import named
from jaxmarl.networks import EntityNetwork, EntitySizes, PolarMap, layers, polar, units
from jaxmarl.networks.neighbours import Scene

KEY = jax.random.key(0)
SMALL = EntitySizes(agent_width=16, item_width=8, heads=2, allies=2, enemies=2, minerals=1)
MAP = PolarMap(rings=2, rays=2, ring_width=1, offsets=True, convolution=True)
EVERYTHING = replace(
    SMALL,
    tiles=2,
    constants=2,
    shared_block=True,
    absolute_positions=True,
    polar_map=MAP,
    item_attention=1,
    dropout=0.5,
    critic_width=16,
)


def inputs(seed=0):
    chance = np.random.default_rng(seed)

    def entities(slots, features):
        return {
            "rows": np.float32(chance.normal(size=(6, slots, features))),
            "present": chance.random((6, slots)) < 0.7,
        }

    agents = {"allies": entities(3, 8), "enemies": entities(3, 8), "minerals": entities(2, 3), "tiles": entities(2, 4)}
    agents["allies"]["controlled"] = agents["allies"]["present"] & (np.arange(3) < 2)
    return agents | {"globals": np.float32(chance.normal(size=(6, 2)))}, {"enemies": entities(3, 8)}


def shapes(**options):
    return named(jax.eval_shape(EntityNetwork(5, replace(SMALL, **options)).init, KEY, *inputs())["params"]["weights"])


def drawn(sizes):
    """Variables with noise for parameters, which needs no compiling."""
    chance = np.random.default_rng(1)
    layout = jax.eval_shape(EntityNetwork(5, sizes).init, KEY, *inputs())
    return {
        "params": jax.tree.map(lambda leaf: np.float32(0.5 * chance.normal(size=leaf.shape)), layout["params"]),
        "statistics": jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), layout["statistics"]),
    }


@pytest.mark.slow
def test_with_every_option_each_array_matters_and_dropout_follows_its_key():
    variables = drawn(EVERYTHING)
    agents, world = inputs()

    @jax.jit
    @partial(jax.grad, has_aux=True)
    def slope(params, key):
        logits, value = EntityNetwork(5, EVERYTHING).apply(variables | {"params": params}, agents, world, True, key)
        return jnp.sin(logits).sum() + value.sum(), logits

    gradient, logits = slope(variables["params"], KEY)
    # A bias on the keys shifts all of a query's logits alike.
    assert [name for name, each in named(gradient).items() if not np.any(each) and "key/bias" not in name] == []
    np.testing.assert_array_equal(np.any(logits, axis=-1), agents["allies"]["controlled"])
    assert not np.allclose(logits, slope(variables["params"], jax.random.key(1))[1], atol=1e-3)


@pytest.mark.parametrize("width", [0, 16])
def test_only_a_critic_with_a_hidden_layer_tells_twice_as_many_of_everything(width):
    sizes = replace(SMALL, critic_width=width, allies=1, enemies=1)
    agents, world = inputs()
    agents["allies"]["controlled"] = agents["allies"]["present"]
    del agents["tiles"]

    def repeated(lists, copies_count):
        def each(entities):
            twice = jax.tree.map(lambda leaf: np.concatenate([leaf, leaf], axis=1), entities)
            first = np.arange(twice["rows"].shape[1]) < entities["rows"].shape[1]
            return {name: x if name == "rows" else x & (first | copies_count) for name, x in twice.items()}

        return {name: value if name == "globals" else each(value) for name, value in lists.items()}

    apply = jax.jit(EntityNetwork(5, sizes).apply)
    once, twice = (apply(drawn(sizes), repeated(agents, more), repeated(world, more))[1] for more in (False, True))
    assert np.allclose(once, twice, atol=1e-4) == (width == 0)


def test_bfloat16_is_close_to_float32_and_gives_float32():
    full, half = (
        jax.jit(EntityNetwork(5, replace(SMALL, precision=each)).apply)(drawn(SMALL), *inputs())
        for each in ("float32", "bfloat16")
    )
    assert [each.dtype for each in half] == [jnp.float32] * 2
    assert 1e-4 < np.linalg.norm(half[0] - full[0]) / np.linalg.norm(full[0]) < 0.05


@pytest.mark.slow
def test_batch_norms_act_with_the_spreads_of_the_samples_that_they_last_observed():
    network = EntityNetwork(5, replace(EVERYTHING, norm="batch", item_attention=0))
    variables = drawn(network.sizes)
    variables["statistics"] = jax.jit(network.update_statistics)(
        variables["statistics"], *inputs(), params=variables["params"]
    )
    act = jax.jit(network.apply)
    learn = jax.jit(partial(network.apply, learning=True))
    jax.tree.map(partial(np.testing.assert_allclose, atol=2e-3), act(variables, *inputs()), learn(variables, *inputs()))
    mixed = jax.tree.map(lambda a, b: np.concatenate([a[:3], b[3:]]), inputs(), inputs(1))
    np.testing.assert_allclose(act(variables, *mixed)[0][:3], act(variables, *inputs())[0][:3], atol=1e-5)
    assert not np.allclose(learn(variables, *mixed)[0][:3], learn(variables, *inputs())[0][:3], atol=1e-2)


def test_options_add_and_remove_weights():
    usual = shapes()
    assert {name for name in shapes(norm="none") if "norm" in name} == {
        f"unit/{norm}/{part}" for norm in ("attention_norm", "residual/norm") for part in ("scale", "bias")
    }
    assert {name.split("/")[0] for name in shapes(shared_block=True)} == {"drones", "minerals", "unit", "value"}
    assert {name.split("/")[0] for name in usual.keys() - shapes(item_residual=False)} == {
        "allies",
        "enemies",
        "minerals",
        "unit",
    }
    assert shapes(polar_map=replace(MAP, kernel=5))["unit/map/residual/up/kernel"].shape == (5, 5, 4, 8)
    assert shapes(absolute_positions=True)["unit/position/embed/kernel"].shape == (5, 4)


def test_the_heads_start_as_asked_and_layers_have_depths():
    def head(name, **options):
        layout = EntityNetwork(5, replace(SMALL, **options))._layout({"agent": 3}, pooled=0, context_width=0)
        return [each.bound for each in (layout | layout["unit"])[name].values()]

    assert (head("value"), min(head("value", zero_value=False)) > 0) == ([0, 0], True)
    assert head("policy", small_policy=True) == pytest.approx([0.01 * head("policy")[0], 0])
    depths = named(EntityNetwork.depths(drawn(EVERYTHING)["params"])["weights"])
    parts = (
        "value/bias",
        "unit/policy/bias",
        "unit/trunk/bias",
        "unit/map/embed/bias",
        "unit/agent/norm/bias",
        "tiles/embed/bias",
    )
    assert [depths[name] for name in parts] == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("rotate", "cell", "within"), [(True, (3, 4), (-0.1294, -0.3104)), (False, (3, 6), (-0.1294, -0.3104))]
)
def test_an_entity_lands_in_the_cell_of_the_original(rotate, cell, within):
    sizes = replace(SMALL, allies=1, enemies=0, minerals=0, rotate=rotate)
    scene = Scene(np.full((1, 1, 1), 70.0), np.full((1, 1, 1), 250.0), np.ones((1, 1, 1), bool))
    ring, ray, place = polar.locate(
        PolarMap(), units.neighbours_of(sizes, jnp.array([[100.0, 50, 0, 1]]), scene)[0].offset
    )
    assert ((ring.item(), ray.item()), place.ravel().tolist()) == (cell, pytest.approx(within, abs=1e-4))


def test_the_map_sums_present_entities_and_averages_their_places():
    weights = {"embed": {"kernel": np.ones((1, 1), np.float32), "bias": np.zeros(1, np.float32)}}
    offsets = np.float32([[[0, 1, 0.1**0.5], [0, 1, 0.5**0.5], [0, -1, 3], [0, 1, 0]]])
    plain = (lambda weights, x: x,) * 2
    cells = polar.draw(MAP, weights, np.float32([[[1], [2], [4], [8]]]), offsets, np.array([[1, 1, 1, 0]]) > 0, plain)
    np.testing.assert_allclose(cells.reshape(2, 2, 3), [[[0, 0, 0], [3, -0.2, 0]], [[4, 2, 0], [0, 0, 0]]], atol=1e-6)


def test_the_convolution_goes_round_the_rays_but_not_the_rings():
    cells = jnp.zeros((1, 4, 4, 1)).at[0, 0, 0].set(1)
    spread = polar.convolve({"kernel": jnp.ones((3, 3, 1, 1)), "bias": 0}, cells)[0, ..., 0]
    assert spread.tolist() == [[1, 1, 0, 1]] * 2 + [[0] * 4] * 2


def test_entities_attend_only_to_those_that_are_present():
    chance = np.random.default_rng(0)
    weights = jax.tree.map(lambda leaf: np.float32(chance.normal(size=leaf.shape)), layers.encoder_layout(4, 2))
    x = np.float32(chance.normal(size=(1, 3, 4)))
    encode = jax.jit(partial(layers.encoder, weights, heads=2))
    first = [encode(x + np.eye(3)[moved][:, None], np.array([[True, True, False]]))[0, 0] for moved in (1, 2)]
    usual = encode(x, np.array([[True, True, False]]))[0, 0]
    assert [np.allclose(each, usual, atol=1e-5) for each in first] == [False, True]

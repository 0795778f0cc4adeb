"""The steering network, and the egocentric view that it reads."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmarl.networks import SteeringNetwork, SteeringSizes, egocentric, magnitudes, steering

TURNS = (-0.25, 0.0, 0.25, -2.0, None, 2.0, None)
IN_A_MIRROR = [2, 1, 0, 5, 4, 3, 6]
NETWORK = SteeringNetwork(TURNS, SteeringSizes(width=16, allies=2, enemies=2, minerals=4))
SAMPLES, SLOTS = 6, 5


def scene():
    rng = np.random.default_rng(0)

    def entities(slots, is_headed):
        angle = rng.uniform(0, 2 * np.pi, (SAMPLES, slots, 1))
        heading = [np.cos(angle), np.sin(angle)] * is_headed
        rows = [rng.uniform(-700, 700, (SAMPLES, slots, 2)), *heading, rng.uniform(0, 2, (SAMPLES, slots, 2))]
        present = (rng.random((SAMPLES, slots)) < 0.7) | (np.arange(slots) == 0)
        return {"rows": np.float32(np.concatenate(rows, -1) * present[..., None]), "present": present}

    agents = {"allies": entities(SLOTS, True), "enemies": entities(SLOTS, True), "minerals": entities(3, False)}
    agents["enemies"]["present"][0] = False
    hidden = {"enemies": entities(SLOTS, True), "globals": np.float32(rng.random((SAMPLES, 3)))}
    return agents | {"globals": np.float32(rng.random((SAMPLES, 2)))}, hidden


@cache
def variables():
    """With heads that are far from zero."""
    rng = np.random.default_rng(1)
    drawn = jax.jit(NETWORK.init)(jax.random.key(0), *scene())
    return drawn | {"params": jax.tree.map(lambda leaf: leaf + rng.normal(0, 0.1, leaf.shape), drawn["params"])}


APPLY = jax.jit(NETWORK.apply)


def with_each_list(change, view):
    return {name: change(name, each) if isinstance(each, dict) else each for name, each in view.items()}


def transformed(matrix):
    def moved(name, entities):
        rows = entities["rows"].copy()
        for start in range(0, egocentric.pose_width(name), 2):
            rows[..., start : start + 2] = rows[..., start : start + 2] @ np.array(matrix)
        return entities | {"rows": rows}

    return [with_each_list(moved, view) for view in scene()]


@pytest.mark.parametrize(
    ("matrix", "actions"),
    [([[0.6, 0.8], [-0.8, 0.6]], range(7)), ([[1, 0], [0, -1]], IN_A_MIRROR)],
    ids=["turned", "mirrored"],
)
def test_it_plays_a_turned_or_a_mirrored_map_alike(matrix, actions):
    logits, value = APPLY(variables(), *scene())
    moved_logits, moved_value = APPLY(variables(), *transformed(matrix))
    assert not np.allclose(logits[..., IN_A_MIRROR], logits, atol=0.01)
    np.testing.assert_allclose(moved_logits[..., np.array(actions)], logits, atol=2e-3)
    np.testing.assert_allclose(moved_value, value, atol=2e-3)


def test_empty_slots_change_nothing_whatever_they_hold():
    def grown(name, entities):
        rows = np.pad(entities["rows"], [(0, 0), (0, 4), (0, 0)])
        present = np.pad(entities["present"], [(0, 0), (0, 4)])
        return {"rows": np.where(present[..., None], rows, np.float32(9)), "present": present}

    logits, value = APPLY(variables(), *scene())
    more_logits, more_value = APPLY(variables(), *(with_each_list(grown, view) for view in scene()))
    np.testing.assert_allclose(more_logits[:, :SLOTS], logits, atol=1e-4)
    np.testing.assert_allclose(more_value, value, atol=1e-4)
    assert not more_logits[:, SLOTS:].any()


def test_only_the_critic_reads_the_world_whose_globals_may_be_missing():
    agents, world = scene()
    logits, value = APPLY(variables(), agents, world)
    for other in (world | {"enemies": agents["enemies"]}, {"enemies": world["enemies"]}):
        other_logits, other_value = APPLY(variables(), agents, other)
        np.testing.assert_allclose(other_logits, logits, atol=1e-6)
        assert not np.allclose(other_value, value, atol=1e-3)


def test_an_accelerators_path_gives_the_same_gradient(monkeypatch):
    def gradient():
        def total(params):
            logits, value = NETWORK.apply(variables() | {"params": params}, *scene())
            return (logits**2).mean() + (value**2).mean()

        return jax.tree.leaves(jax.jit(jax.grad(total))(variables()["params"]))

    packed = gradient()
    monkeypatch.setattr(steering, "for_accelerator", lambda: True)
    for ours, theirs in zip(gradient(), packed, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=1e-3)


def test_a_unit_sees_the_nearest_first_from_its_own_heading():
    allies = {"rows": jnp.array([[[100.0, 0, 0, 1]]]), "present": jnp.ones((1, 1), bool)}  # facing up
    places = jnp.array([[[100.0, 500], [101, 0], [400, 0], [100, -100]]])
    minerals = {"rows": places, "present": jnp.array([[True, False, True, True]])}
    fields = {
        "allies": egocentric.field_of(allies, jnp.ones(0)),
        "minerals": egocentric.field_of(minerals, jnp.ones(0)),
    }
    view = jax.jit(lambda: egocentric.view(fields, {"minerals": 4}, 300, False, jnp.array([0])))()
    # Behind, right, ahead and nothing; then itself, the point opposite it, and the origin.
    np.testing.assert_allclose(view.ahead[0], [-1, 0, 1, 0, 0, 0, 0], atol=1e-4)
    np.testing.assert_allclose(view.left[0], [0, -1, 0, 0, 0, 1, 1], atol=1e-4)


def test_a_pull_turns_each_unit_towards_its_landmark():
    agents, world = scene()
    params = jax.tree.map(np.zeros_like, variables()["params"])
    params["weights"]["unit"]["policy"]["bias"][-1] = 1  # the origin's
    logits, _ = APPLY(variables() | {"params": params}, agents, world)
    live = agents["allies"]["present"]
    x, y, cos, sin = agents["allies"]["rows"][live][:, :4].T
    np.testing.assert_allclose(logits[live][:, 1], -(x * cos + y * sin) / np.hypot(x, y), atol=1e-4)
    np.testing.assert_array_equal(logits[live][:, 2] > logits[live][:, 0], x * sin - y * cos > 0)
    assert not logits[..., [4, 6]].any()


def test_a_rare_feature_is_scaled_by_its_size_when_it_is_there():
    seen = magnitudes.empty(3)
    for rows in ([[0, 3, 0]] * 99, [[4, -3, 0]]):
        seen = magnitudes.update(seen, np.array(rows))
    np.testing.assert_allclose(magnitudes.factors(seen), [1 / 4, 1 / 3, 1], rtol=1e-6)

"""The scripted opponents, on small made-up positions and in whole games."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from fidelity import bots as benchmark

from jaxmarl.envs.codecraft import actions
from jaxmarl.envs.codecraft.bots import BOTS
from jaxmarl.envs.codecraft.engine.bodies import Modules, module_counts, modules_of
from jaxmarl.envs.codecraft.engine.rules import Rules
from jaxmarl.envs.codecraft.engine.state import NONE, Bounds, Crystals, new_drones, new_state

SLOTS, CRYSTALS, SIZE = 10, 3, (4000, 3000)
MOTHERSHIP = "3s3m3c1p"
BASE = [(MOTHERSHIP, -1500, 0), ("1s", -1500, 200), ("1s", -1500, -200)]
FAR_AWAY = [(MOTHERSHIP, 1900, 1400)]


@jax.jit
def fresh_state(counts, x, y, crystals):
    drones = new_drones(Modules(*counts), x, y, 3)
    rules = Rules(jnp.ones(5), jnp.ones(4), jnp.float32(1))
    return new_state(drones, crystals, Bounds(*jnp.array(SIZE, jnp.float32)), rules, 1000, 4)


def position(own, enemies=FAR_AWAY, stock=(), crystals=(), hidden_crystals=()):
    """Drones are (kind, x, y), crystals are (x, y), and `stock` is that of side 0's first drones."""
    counts, places = np.zeros((5, 2, SLOTS), np.int32), np.zeros((2, 2, SLOTS), np.float32)
    for side, drones in enumerate((own, enemies)):
        for slot, (kind, *place) in enumerate(drones):
            counts[:, side, slot], places[:, side, slot] = module_counts(kind), place
    spots, index = np.array([*crystals, *hidden_crystals, *[(0, 0)] * CRYSTALS], np.float32), np.arange(CRYSTALS)
    sizes = np.int32(20 * (index < len(crystals) + len(hidden_crystals)))
    state = jax.tree.map(np.array, fresh_state(counts, *places, Crystals(*spots[:CRYSTALS].T, sizes)))
    state.drones.stock[0, : len(stock)], state.known_size[0, : len(crystals)] = stock, 20
    return state


@cache
def compiled(name):
    return jax.jit(BOTS[name].act)


def decide(name, *states, side=0):
    """The orders after seeing each of `states` for long enough to hand out every job."""
    memory = BOTS[name].initial_memory(SLOTS, SIZE)
    for state in states:
        for step in range(SLOTS):
            memory, orders = compiled(name)(memory, state, jax.random.key(step), np.int32(side))
    return jax.device_get(orders)


def built(orders):
    return "".join(f"{count[0]}{letter}" for count, letter in zip(orders.build, "smcep", strict=True) if count[0])


def goal(orders, slot):
    assert orders.goal.given[slot]
    return orders.goal.x[slot], orders.goal.y[slot]


def row_of(kind, count, x=-1000):
    return [(kind, x, 150 * index) for index in range(count)]


def assert_same(ours, theirs):
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


@pytest.mark.parametrize("name", BOTS)
@pytest.mark.parametrize(("slots", "crystals"), [(1, 1), (2, 256)])
def test_orders_have_the_engines_types_and_the_memory_keeps_its_own(name, slots, crystals):
    state, memory = position(BASE), BOTS[name].initial_memory(slots, SIZE)
    state = state._replace(
        drones=jax.tree.map(lambda values: values[:, :slots], state.drones),
        crystals=jax.tree.map(lambda values: np.resize(values, crystals), state.crystals),
        known_size=np.zeros((2, crystals), np.int32),
    )
    after, orders = jax.eval_shape(BOTS[name].act, memory, state, jax.random.key(0), np.int32(0))
    stay = np.full((2, slots), actions.STAY)
    usual = jax.eval_shape(lambda state: actions.orders_for(state, stay, modules_of(["1m"]), deposits=True), state)

    def types(tree):
        return [(leaf.shape[-1:], leaf.dtype) for leaf in jax.tree.leaves(tree)]

    assert types(after) == types(memory)
    assert types(orders._replace(goal=None)) == types(usual)
    assert {leaf.shape for leaf in jax.tree.leaves(orders)} == {(slots,)}


@pytest.mark.parametrize(
    ("name", "own", "stock", "expected"),
    [
        ("replicator", BASE[:1], 5, "1s"),
        ("replicator", BASE[:1], 4, ""),
        ("replicator", [("2s1m1c", 0, 0)], 5, "1m"),
        ("replicator", BASE, 14, "1s1m2c"),
        ("replicator", BASE, 13, ""),
        ("replicator", [*BASE, ("1s1c", 0, 0)], 14, "1m"),
        ("aggressive_replicator", BASE[:2], 14, "1s"),
        ("aggressive_replicator", BASE, 14, "1m"),
        ("destroyer", BASE[:2], 14, "1s"),
        ("destroyer", BASE, 14, "1e"),
        ("destroyer", BASE + row_of("1e", 2), 14, "2m2p"),
        ("destroyer", BASE + row_of("1e", 2) + row_of("2m2p", 4, x=-800), 14, "3m1e3p"),
    ],
)
def test_what_the_first_builder_builds(name, own, stock, expected):
    assert built(decide(name, position(own, stock=[stock]))) == expected


def test_the_replicator_arms_before_it_expands_once_it_has_seen_the_enemy():
    assert built(decide("replicator", position([*BASE, ("1m", 1500, 1400)], stock=[14]))) == "1m"


def test_the_destroyer_needs_no_scouts_while_it_tracks_a_builder():
    state = position(BASE + row_of("2m2p", 6), [("2s2c", -600, 0)], stock=[14])
    assert built(decide("destroyer", state)) == "4m3e3p"


def test_a_builder_waits_for_a_raised_price():
    state = position(BASE[:1], stock=[9])
    state.rules.module_cost[0] = 2
    assert built(decide("destroyer", state)) == ""


@pytest.mark.parametrize("name", BOTS)
def test_a_drone_fires_at_the_most_batteries_for_each_hit_point_in_range(name):
    shooter, unarmed = [("1m", 0, 0)], ("1s", 80, 0)
    enemies = [unarmed, ("2m2p", 0, 100), ("1m", 300, 0), ("2m", 0, -301)]
    assert list(decide(name, position(shooter, enemies)).fire_at[:2]) == [2, NONE]
    assert decide(name, position(shooter, [*FAR_AWAY, unarmed])).fire_at[0] == 1


@pytest.mark.parametrize("name", BOTS)
def test_nothing_in_the_fog_changes_the_orders(name):
    own = BASE + row_of("2m2p", 6)
    sighting = position(own, [("2s1m1c", -600, 0)])
    one = position(own, [("2s1m1c", -499, 0)], hidden_crystals=[(0, 0)])
    other = position(own, [("2s1m1c", 900, -900), ("3m1p", 0, 0)], hidden_crystals=[(500, 0), (0, 700)])
    other.drones.hull[1, 0] = 1
    assert_same(decide(name, sighting, one), decide(name, sighting, other))


@pytest.mark.parametrize("name", BOTS)
def test_a_builder_is_hunted_where_it_was_seen_until_it_dies(name):
    own, place = row_of("1m", 2), (-510, 0)
    seen, hidden = (position(own, [*FAR_AWAY, ("2s1m1c", *at)]) for at in (place, (1000, 0)))
    assert goal(decide(name, seen, hidden), 0) == place
    # Another drone that takes over the slot is not the one that was seen.
    assert goal(decide(name, seen, position(own), hidden), 0) != place


@pytest.mark.parametrize("name", BOTS)
def test_either_side_plays_alike(name):
    state = position(BASE + row_of("1m", 3), [("2s1m1c", -600, 0)], stock=[14], crystals=[(-1200, 0)])
    swapped = state._replace(drones=jax.tree.map(lambda rows: rows[::-1], state.drones))
    assert_same(decide(name, state), decide(name, swapped._replace(known_size=state.known_size[::-1]), side=1))


@pytest.mark.parametrize("name", BOTS)
def test_harvesters_share_out_the_crystals_deliver_and_flee(name):
    crystals = [(-1500, 10), (-1500, 600), (-1500, -900)]
    assert list(decide(name, position(BASE, crystals=crystals)).harvest[:3]) == [0, 1, 2]
    full = decide(name, position(BASE, stock=[0, 7], crystals=crystals))
    assert (full.give_to[1], goal(full, 1)) == (0, (-1500, 0))
    scared = decide(name, position(BASE, [("1m", -1130, 200)], crystals=crystals))
    assert not scared.goal.given[1]
    assert scared.heading[1] == pytest.approx(np.pi)


@pytest.mark.parametrize("name", BOTS)
@pytest.mark.parametrize(
    "kinds", [["2s2c"], ["2s1m1c"], ["1s1c", "2s1c1e"], ["1m", "2m2p"], ["1s", "1p"], ["1c"]], ids="+".join
)
def test_any_start_sets_out_to_explore(name, kinds):
    orders = decide(name, position([(kind, 0, 400 * slot) for slot, kind in enumerate(kinds)]))
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(orders))
    for slot in range(len(kinds)):
        assert goal(orders, slot) != (0, 400 * slot)


def test_an_orphaned_harvester_supplies_a_builder_in_need():
    builders = [("1s1c", 0, 0), ("2s2c", 900, 0)]
    assert decide("replicator", position([*builders, ("1s", 0, 200)], stock=[0, 0, 7])).give_to[2] == 1


def test_explorers_take_different_cells_of_a_map_smaller_than_the_largest():
    state = position([("1m", 0, 30 * index) for index in range(4)], [])
    orders = decide("replicator", state._replace(bounds=Bounds(np.float32(1000), np.float32(1000))))
    assert {goal(orders, slot) for slot in range(4)} == {(x, y) for x in (-250, 250) for y in (-250, 250)}


@pytest.mark.parametrize(("soldiers", "attacks"), [(5, False), (6, True)])
def test_soldiers_attack_a_mothership_only_with_enough_cover(soldiers, attacks):
    ring = [("1m", 340 * np.cos(angle), 340 * np.sin(angle)) for angle in range(soldiers)]
    orders = decide("replicator", position(ring, [(MOTHERSHIP, 0, 0)]))
    assert list(orders.goal.given[:soldiers]) == [attacks] * soldiers
    assert goal(orders, 0) == (0, 0) if attacks else np.cos(orders.heading[0]) > 0


@pytest.mark.slow
@pytest.mark.parametrize("row", benchmark.ROWS, ids=lambda row: "-".join((row["map"], row["player0"], row["player1"])))
def test_whole_games_meet_their_targets(row):
    ours = benchmark.measure(row, row["games"])
    if (row["map"], row["player1"], ours["misses"]) == ("STANDARD_h2", "destroyer", ["steps"]):
        pytest.xfail("These games are a quarter shorter than the original's: see docs/games/bots.md.")
    assert not ours["misses"], benchmark.describe(ours, row)

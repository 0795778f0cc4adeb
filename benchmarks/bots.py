"""Play whole games with CodeCraft's scripted opponents, and compare their statistics with the original bots'.

Prints our figures with the original's in brackets, and exits with 1 if any row misses its target. Against `idle` and
`random` a bot should win 98% of its games, or 90% on the arena. When the replicator plays the destroyer, the length
and each side's drones built should be within four combined standard errors, or 20%, of the original's.
"""

import argparse
import json
import math
import sys
from functools import cache, partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from measuring import ROOT, stamp

import jaxmarl
from jaxmarl.arrays import select
from jaxmarl.envs.codecraft import scoring
from jaxmarl.envs.codecraft.bots import BOTS
from jaxmarl.envs.codecraft.orders import Goal
from jaxmarl.envs.codecraft.state import NONE
from jaxmarl.runs.devices import compiler_options

RECORDED = json.loads((ROOT / "tests/data/codecraft/outcomes.json").read_text())
ARENA = "arena"
ROWS = [row for row in RECORDED["results"] if row["player0"] in BOTS]
ROWS += [{"map": ARENA, "player0": name, "player1": "random"} for name in BOTS]
COMPARED = ("steps", "drones_built_p0", "drones_built_p1")
SHOWN = ("p0_wins", *COMPARED, "resources_harvested", "final_score_p0", "final_score_p1")
ALLOWED_ERRORS, ALLOWED_SHARE = 4.0, 0.2
WINS, ARENA_WINS = 0.98, 0.9
BATCH = 25


@cache
def environment(name):
    if name == ARENA:
        return jaxmarl.make("arena")
    recorded = RECORDED["maps"][name]
    builds = ["".join(f"{n}{letter}" for n, letter in zip(kind, "smcep", strict=True)) for kind in recorded["builds"]]
    return jaxmarl.make(
        "arena",
        levels=[{"width": recorded["width"], "height": recorded["height"], "clusters": recorded["mineral_clusters"]}],
        starting_drone="3s3m3c1p",
        starting_resources=recorded["starting_resources"],
        max_ticks=recorded["max_ticks"],
        builds=builds,
        max_drones=32,
        max_missiles=32,
    )


def compiled(function, in_axes):
    return jax.jit(jax.vmap(function, in_axes), compiler_options=compiler_options(jax.default_backend(), small=True))


@cache
def player(map_name, name):
    """`act(memories, states, keys, step, side)` for a batch of games. Each player compiles once, whoever it meets."""
    env = environment(map_name)

    def follow_script(memory, state, key, side):
        orders = jax.tree.map(lambda rows: rows[side], env.scripts[name].act((), state, key)[1])
        nobody, zero = jnp.full_like(orders.harvest, NONE), jnp.zeros_like(orders.heading)
        give_to = nobody if orders.give_to is None else orders.give_to
        return memory, orders._replace(give_to=give_to, goal=Goal(jnp.zeros_like(orders.drive), zero, zero, zero))

    def act(memory, state, key, step, side):
        decide = BOTS[name].act if name in BOTS else follow_script
        return decide(memory, state, jax.random.fold_in(key, 3 * step + side), side)

    return compiled(act, (0, 0, 0, None, None))


@cache
def game(map_name):
    """`reset(keys)` and `advance(states, peaks, both sides' orders, keys, step)`, which leaves ended games alone."""
    env = environment(map_name)

    def advance(state, peaks, orders, key, step):
        orders = jax.tree.map(lambda *rows: jnp.stack(rows), *orders)
        after = select(state.over, state, env.execute(state, orders, jax.random.fold_in(key, 3 * step + 2))[0])
        in_use = jnp.stack([jnp.sum(~after.drones.vacant, -1).max(), jnp.sum(after.missiles.life > 0, -1).max()])
        return after, jnp.maximum(peaks, in_use), after.over

    return compiled(lambda key: env.reset(key)[0], 0), compiled(advance, (0, 0, 0, 0, None))


def play_batch(row, key):
    """{figure: [BATCH]} from whole games."""
    env, names = environment(row["map"]), (row["player0"], row["player1"])
    (reset, advance), (map_keys, keys) = game(row["map"]), jax.random.split(key, (2, BATCH))
    state = start = reset(map_keys)
    largest = max(level.width for level in env.levels), max(level.height for level in env.levels)
    sizes = env.max_drones, start.crystals.size.shape[-1], largest
    memories = [BOTS[name].initial_memory(*sizes) if name in BOTS else () for name in names]
    memories = jax.tree.map(lambda leaf: np.broadcast_to(leaf, (BATCH, *leaf.shape)), memories)
    peaks, orders = np.zeros((BATCH, 2), np.int32), [None, None]
    for step in range(env.spec.max_steps):
        for side, name in enumerate(names):
            memories[side], orders[side] = player(row["map"], name)(memories[side], state, keys, step, side)
        state, peaks, over = advance(state, peaks, orders, keys, step)
        if np.asarray(over).all():
            break
    scores, (start, state, peaks) = np.asarray(scoring.scores(state.drones)), jax.device_get((start, state, peaks))
    return {
        "p0_wins": scores[:, 0] > scores[:, 1] + scoring.TIE,
        "steps": np.ceil(state.tick / 10) + 1,  # the original counts a first step in which nobody acts
        "drones_built_p0": state.tally.drones_built[:, 0],
        "drones_built_p1": state.tally.drones_built[:, 1],
        "resources_harvested": (start.crystals.size - state.crystals.size).sum(-1),
        "final_score_p0": scores[:, 0],
        "final_score_p1": scores[:, 1],
        "drone_slots": peaks[:, 0],
        "missile_slots": peaks[:, 1],
        "short_of_slots": (state.tally.builds_blocked + state.tally.missiles_dropped).any(-1),
    }


def measure(row, games, seed=0):
    """Our figures for one row, in the form of the recorded ones, and the names of those that miss."""
    batches = list(map(partial(play_batch, row), jax.random.split(jax.random.key(seed), math.ceil(games / BATCH))))
    values = {name: np.concatenate([batch[name] for batch in batches]).astype(float) for name in batches[0]}
    games = len(batches) * BATCH
    ours = {name: row[name] for name in ("map", "player0", "player1")} | {"games": games}
    for name in SHOWN:
        ours[name] = {"mean": round(values[name].mean(), 3), "se": round(values[name].std(ddof=1) / games**0.5, 3)}
    ours |= {f"most_{name}": int(values[name].max()) for name in ("drone_slots", "missile_slots")}
    return ours | {"games_short_of_slots": int(values["short_of_slots"].sum()), "misses": misses(ours, row)}


def misses(ours, row):
    if row["player1"] not in BOTS:
        return ["p0_wins"] if ours["p0_wins"]["mean"] < (ARENA_WINS if row["map"] == ARENA else WINS) else []

    def allowed(name):
        return max(ALLOWED_ERRORS * math.hypot(ours[name]["se"], row[name]["se"]), ALLOWED_SHARE * row[name]["mean"])

    return [name for name in COMPARED if abs(ours[name]["mean"] - row[name]["mean"]) > allowed(name)]


def describe(ours, row):
    lines = [f"{row['map']}, {row['player0']} against {row['player1']}"]
    for name in SHOWN:
        original = f" ({row[name]['mean']:.2f})" if name in row else ""
        lines.append(f"  {name:20}{ours[name]['mean']:9.2f}{original}{'  MISS' * (name in ours['misses'])}")
    return "\n".join([*lines, f"  at most {ours['most_drone_slots']} drones and {ours['most_missile_slots']} missiles"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", type=int, default=100, help=f"for each row, rounded up to a multiple of {BATCH}")
    parser.add_argument("--maps", nargs="+", choices=sorted({row["map"] for row in ROWS}), help="the default is all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a JSON file for the figures")
    arguments = parser.parse_args()
    if arguments.games < 1:
        parser.error("--games should be at least 1")
    report = stamp() | {"seed": arguments.seed, "results": []}
    for row in ROWS:
        if arguments.maps is None or row["map"] in arguments.maps:
            report["results"].append(measure(row, arguments.games, arguments.seed))
            print(describe(report["results"][-1], row), flush=True)
    if arguments.out:
        arguments.out.write_text(json.dumps(report, indent=1) + "\n")
    missed = sum(bool(ours["misses"]) for ours in report["results"])
    print(f"{missed} of {len(report['results'])} rows miss their targets.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())

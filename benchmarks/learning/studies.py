"""The commands behind the published learning figures, and the targets that they must meet."""

import json
import math
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple


class Study(NamedTuple):
    command: str
    targets: Mapping = {}  # a description, and a test of (the runs, their result over all seeds)
    timed: bool = False  # each seed is a command of its own; otherwise they share one
    against_itself: bool = False  # also evaluate it in self-play
    curves: tuple = ()  # the metrics to draw
    seeds: int = 3
    figures: tuple = ()  # to print, beside the main one
    by_protocol: bool = False  # see protocol.py
    cross_play: bool = False  # also team each seed's best checkpoint with each other's


def wins(share):
    return {f"{share:.0%} wins": lambda runs, result: result["win_rate"] >= share}


def returns(value):
    return {f"a return of {value}": lambda runs, result: result["return"] == value}


def earns(value):
    return {f"a return above {value}": lambda runs, result: result["return"] > value}


def each_run(name, test):
    return {name: lambda runs, result: all(map(test, runs))}


def beats(opponent, share):
    return each_run(f"{share:.0%} wins against {opponent}", lambda run: run["eval"][opponent]["win_rate"] >= share)


def within(seconds):
    return each_run(f"{seconds} s", lambda run: run["wall_seconds"] <= seconds)


def short_of_slots(run):
    """At most this share of self-play games ran out of drone or missile slots."""
    return run["self_play"]["drone_capacity_rate"] + run["self_play"]["missile_capacity_rate"]


def seconds_to_solve(run):
    (when,) = run["solved"]["seeds"].values()
    return when["seconds"] if when else math.inf


def closes_the_gap(task):
    """From random play to the script of benchmarks/learning/greedy.py."""

    def test(runs, result):
        baselines = json.loads((Path(__file__).resolve().parents[1] / "results/greedy.json").read_text())[task]
        low, high = (baselines[name]["return"] for name in ("random", "greedy"))
        return result["return"] >= low + 0.8 * (high - low)

    return {"80% of the way to the greedy script": test}


def scores(algo, task, value, more=""):
    """A baseline by the standard protocol, which must reach this mean score within half an hour a seed."""
    targets = {f"a score of {value:g}": lambda runs, result: result["score"] >= value} if value else {}
    return Study(f"algo={algo} env={task} devices=1 {more}".strip(), targets | within(1800), by_protocol=True)


def battle(algo, name, share=None, more=""):
    """A baseline on a SMAX map by the standard protocol, which must win that `share` within an hour a seed."""
    command = f"algo={algo} env=smax_{name} devices=1 {more}".strip()
    targets = (wins(share) if share else {}) | within(3600)
    return Study(command, targets, by_protocol=True)


def duel(task, adversaries, good):
    """A pairing from the MADDPG paper. The main figure is the adversaries' return."""
    algo = f"algo={good}" if adversaries == good else f"algo=maddpg algo.mode=[{adversaries},{good}]"
    return Study(f"{algo} env=mpe_{task} devices=1", seeds=5, figures=DUEL_FIGURES[task])


SHORT_3M = "env=smax_3m steps=5e5"
LEARNS = wins(0.65)  # the script wins 49% against itself
TEN_MINUTES = within(600)
TENNIS = (
    each_run("solved within three minutes", lambda run: seconds_to_solve(run) <= 180)
    | each_run("a final score of 1.5", lambda run: run["eval"]["default"]["score"] >= 1.5)
    | TEN_MINUTES
)
# Over both seats, the random player's own score against itself is 0.
LEADS = {"a score of 0.3": lambda runs, result: result["score"] >= 0.3}
SOLO_TASKS = ("distance_to_origin", "distance_to_mineral", "allied_wealth", "scout")
TWO_PLAYER_TASKS = ("arena_tiny", "arena_tiny_2v2", "micro_practice", "arena_medium", "arena_medium_large_ms")
DUEL_FIGURES = {
    "adversary": ("good_return", "adversary_reach_rate", "good_reach_rate"),
    "tag": ("good_return", "touches"),
}

# The arena's recipe in a short run, with one part changed at a time. Slower networks get fewer steps.
SHORT_ARENA = (
    "algo=ppo env=arena devices=1 env.max_drones=10 env.max_missiles=8 eval.opponents=replicator eval.episodes=128 "
    "eval.batch=128 eval.env.max_drones=24 eval.env.max_missiles=16 eval.replay=false"
)
ARENA_PARTS = {
    "arena-whole": "steps=3e6",
    "arena-attention": "steps=1.5e6 algo.steering=false",
    "arena-no-pulls": "steps=3e6 algo.steering.pulls=false",
    "arena-no-mirror": "steps=3e6 algo.steering.mirror=false",
    "arena-no-unit-critic": "steps=3e6 algo.unit_critic=false",
    "arena-no-barrier": "steps=3e6 algo.barrier_coef=0",
    "arena-no-sites": "steps=3e6 env.observation.sites=false",
    "arena-memory": "steps=2e6 algo.recurrent=true algo.hidden=32",
}

# MAPPO's published scores: see the games' pages.
FORAGING = {
    "lbf_8x8_2p_2f_coop": 1.0,
    "lbf_2s_8x8_2p_2f_coop": 0.85,
    "lbf_10x10_3p_3f": 0.99,
    "lbf_2s_10x10_3p_3f": 0.72,
    "lbf_15x15_3p_5f": 0.77,
    "lbf_15x15_4p_3f": 0.96,
    "lbf_15x15_4p_5f": 0.70,
}
MAPPO_SCORES = {task: published - 0.05 for task, published in FORAGING.items()} | {
    "rware_tiny_2ag": 17,
    "rware_tiny_4ag": 42,
    "rware_small_4ag": 16,
    "overcooked_cramped_room": 220,
    "overcooked_asymm_advantages": 0.9 * 490,
    "overcooked_coord_ring": 0.9 * 287,
    "overcooked_forced_coord": 0.9 * 192,
    "overcooked_counter_circuit": 0.9 * 146,
    "hanabi_small": 7.2,
}
SMALL_CNN = "steps=6e5 eval.every=3e4 env.observation=planes algo.conv.channels=8 algo.conv.kernels=[3,3]"
ONE_OF_EACH = ("lbf_8x8_2p_2f_coop", "rware_tiny_2ag", "overcooked_cramped_room", "hanabi_small")

MAPS = (
    "3m",
    "8m",
    "25m",
    "2s3z",
    "3s5z",
    "3s_vs_5z",
    "6h_vs_8z",
    "3s5z_vs_3s6z",
    "5m_vs_6m",
    "10m_vs_11m",
    "27m_vs_30m",
)
MAPS += ("smacv2_5_units", "smacv2_10_units", "smacv2_20_units")

STUDIES = {
    **{f"{algo}-{name}": battle(algo, name) for algo in ("mappo", "pqn") for name in MAPS},
    "mappo-5m_vs_6m": battle("mappo", "5m_vs_6m")._replace(targets=beats("script", 0.8) | within(1800), seeds=5),
    "mappo-5m_vs_6m-unshaped": battle(
        "mappo", "5m_vs_6m", more="algo.shaping=0 algo.gamma=0.995 steps=3e6 eval.every=1.5e5"
    ),
    **{f"{algo}-2s3z": battle(algo, "2s3z", share) for algo, share in {"pqn": 0.95, "mat": 0.95, "happo": 0.9}.items()},
    "pqn-2s3z-recurrent": battle("pqn", "2s3z", 0.85, "steps=6e5 eval.every=3e4 algo.recurrent=true algo.mixer=qmix"),
    "pqn-2s3z-independent": battle("pqn", "2s3z", more="steps=6e5 eval.every=3e4 algo.mixer=iql"),
    "pqn-overcooked_cramped_room": scores("pqn", "overcooked_cramped_room", 220),
    "pqn-lbf_8x8_2p_2f_coop": scores("pqn", "lbf_8x8_2p_2f_coop", 0.95),
    "masac-tennis": scores("masac", "tennis", 2.3),
    "isac-tennis": scores("isac", "tennis", None),
    "masac-spread": Study("algo=masac env=mpe_spread devices=1", earns(-10.4) | TEN_MINUTES, by_protocol=True),
    "qmix-3m-stretches": Study(f"algo=qmix {SHORT_3M} algo.stretch=16", LEARNS),
    **{f"mappo-{task}": scores("mappo", task, value) for task, value in MAPPO_SCORES.items()},
    **{
        f"{name}-{task}": scores(algo, task, None)
        for name, algo in (("ippo", "ppo"), ("qmix", "qmix"))
        for task in ONE_OF_EACH
    },
    "mappo-overcooked_grounded_coord_simple": scores("mappo", "overcooked_grounded_coord_simple", None)._replace(
        cross_play=True
    ),
    "conv-overcooked_cramped_room": scores("mappo", "overcooked_cramped_room", 200, SMALL_CNN),
    "ippo-hanabi_small": scores("ppo", "hanabi_small", None, "steps=5e6 eval.every=2.5e5"),
    "mappo-hanabi": scores("mappo", "hanabi", None),
    "ppo-connect_four": Study("algo=ppo env=pgx:connect_four devices=1", wins(0.97) | within(1800), by_protocol=True),
    "arena": Study(
        "algo=ppo env=arena",
        beats("random", 0.99)
        | beats("replicator", 0.5)
        | within(300)
        | each_run("60 s not training", lambda run: run["wall_seconds"] - run["train_seconds"] <= 60)
        | each_run("progress within 45 s", lambda run: run["first_progress_seconds"] <= 45)
        | each_run("capacities bind in under 1%", lambda run: short_of_slots(run) < 0.01),
        timed=True,
        against_itself=True,
        curves=("eval/replicator/win_rate", "episode/elimination_rate", "episode/drones_built"),
    ),
    **{
        task: Study(f"algo=ppo env={task} devices=1", closes_the_gap(task) | TEN_MINUTES, timed=True)
        for task in SOLO_TASKS
    },
    **{
        task: Study(f"algo=ppo env={task} devices=1", LEADS | TEN_MINUTES, timed=True, figures=("score",))
        for task in TWO_PLAYER_TASKS
    },
    "qmix-drones": Study(
        "algo=qmix env=arena_tiny_2v2 devices=1",
        {"a score of 0.2": lambda runs, result: result["score"] >= 0.2},
        figures=("score",),
    ),
    **{name: Study(f"{SHORT_ARENA} {change}") for name, change in ARENA_PARTS.items()},
    "standard": Study(
        "algo=ppo env=standard devices=1 eval.opponents=replicator eval.episodes=512",
        beats("replicator", 0.7) | within(3 * 3600),
        timed=True,
    ),
    "arena-large": Study(
        "algo=ppo env=arena size=large stop.metric=win_rate stop.target=0.97 eval.every=2e6 eval.batch=128",
        wins(0.95),
        timed=True,
    ),
    "qmix-2s3z-large": Study("algo=qmix env=smax_2s3z size=large", wins(0.95) | within(1800), timed=True),
    "qmix-two-step-large": Study("algo=qmix env=two_step size=large", returns(8)),
    "ppo-cartpole-large": Study("algo=ppo env=cartpole size=large", earns(475)),
    "reinforce-cartpole-large": Study("algo=reinforce env=cartpole size=large", earns(475)),
    "maddpg-spread-large": Study("algo=maddpg env=mpe_spread size=large", earns(-13)),
    "ddpg-tennis-large": Study("algo=ddpg env=tennis size=large stop.solved=true"),
    "alice_bob-lightkey-large": Study("algo=alice_bob env=lightkey size=large", earns(-1.5)),
    "league-3m": Study("algo=ppo env=smax_3m algo.league=true steps=1.5e6 devices=1", wins(0.5)),
    "reinforce-3m": Study("algo=reinforce env=smax_3m steps=2e6 devices=1", wins(0.25)),  # random wins none
    "reinforce-spread": Study("algo=reinforce env=mpe_spread devices=1", earns(-22)),  # random earns -27
    "reinforce-drones": Study(
        "algo=reinforce env=distance_to_origin steps=5e5 devices=1", closes_the_gap("distance_to_origin")
    ),
    "qmix-3m": battle("qmix", "3m")._replace(targets=wins(0.9) | TEN_MINUTES),
    "qmix-3m-prioritised": Study(f"algo=qmix {SHORT_3M} algo.prioritised=true", LEARNS),
    "qmix-3m-n-step": Study(f"algo=qmix {SHORT_3M} algo.td_lambda=0 algo.n_steps=3", LEARNS),
    "qmix-3m-unshared": Study(f"algo=qmix {SHORT_3M} algo.share_parameters=false", LEARNS),
    "vdn-3m": Study(f"algo=vdn {SHORT_3M}", LEARNS),
    "iql-3m": Study(f"algo=iql {SHORT_3M}", LEARNS),
    "ippo-3m": Study(f"algo=ppo {SHORT_3M} algo.recurrent=true algo.share_parameters=false", LEARNS),
    "qmix-2s3z": battle("qmix", "2s3z", 0.85),
    "ippo-2s3z": Study("algo=ppo env=smax_2s3z", wins(0.85)),
    "qmix-5m_vs_6m": Study("algo=qmix env=smax_5m_vs_6m"),
    "qmix-two-step": Study("algo=qmix env=two_step", returns(8)),
    "vdn-two-step": Study("algo=vdn env=two_step", returns(7)),
    "iql-two-step": Study("algo=iql env=two_step", returns(7)),
    "maddpg-tennis": Study("algo=maddpg env=tennis", TENNIS, timed=True, seeds=5),
    "ddpg-tennis": Study("algo=ddpg env=tennis", TENNIS, timed=True, seeds=5),
    "ppo-tennis": Study("algo=ppo env=tennis devices=1"),
    "maddpg-speaker": Study("algo=maddpg env=mpe_speaker_listener", earns(-11) | TEN_MINUTES, timed=True),
    "maddpg-spread": Study("algo=maddpg env=mpe_spread", earns(-13) | TEN_MINUTES, timed=True),
    "mappo-spread": Study("algo=mappo env=mpe_spread", earns(-13) | TEN_MINUTES, timed=True),
    "maddpg-spread-continuous": Study("algo=maddpg env=mpe_spread env.continuous_actions=true devices=1"),
    "mappo-spread-continuous": Study("algo=mappo env=mpe_spread env.continuous_actions=true devices=1"),
    "qmix-spread": Study("algo=qmix env=mpe_spread devices=1"),
    "qmix-speaker": Study("algo=qmix env=mpe_speaker_listener devices=1"),
    "maddpg-reference": Study("algo=maddpg env=mpe_reference devices=1"),
    "ppo-cartpole": Study("algo=ppo env=cartpole devices=1", earns(475)),
    "ppo-acrobot": Study("algo=ppo env=acrobot devices=1", earns(-100), seeds=5),
    "ppo-gymnax-cartpole": Study("algo=ppo env=gymnax:CartPole-v1 devices=1", earns(475)),
    "ppo-gymnax-breakout": Study("algo=ppo env=gymnax:Breakout-MinAtar devices=1", earns(3)),
    "reinforce-cartpole": Study("algo=reinforce env=cartpole", earns(475) | within(60), timed=True, seeds=5),
    "reinforce-acrobot": Study("algo=reinforce env=acrobot", earns(-100) | within(180), timed=True, seeds=5),
    "reinforce-no-baseline": Study("algo=reinforce env=cartpole algo.baseline=false devices=1", earns(475)),
    "reinforce-two-optimisers": Study("algo=reinforce env=cartpole algo.optimizers=2 devices=1", earns(475)),
    "reinforce-lightkey": Study("algo=reinforce env=lightkey devices=1", earns(-1.5), figures=("success_rate",)),
    "alice_bob-lightkey": Study(
        "algo=alice_bob env=lightkey", earns(-1.5) | TEN_MINUTES, timed=True, figures=("success_rate",)
    ),
    "population-rps": Study("algo=population env=rps", seeds=5),
    "preset-speaker": Study("preset=maddpg_mpe env=mpe_speaker_listener devices=1"),
    **{
        f"speaker-{algo}": Study(
            f"algo={algo} env=mpe_speaker_listener devices=1", seeds=5, figures=("distance", "reach_rate")
        )
        for algo in ("maddpg", "ddpg")
    },
    **{
        f"{task}-{adversaries}-{good}": duel(task, adversaries, good)
        for task, adversaries, good in product(DUEL_FIGURES, ("maddpg", "ddpg"), ("maddpg", "ddpg"))
    },
}

"""The trained arena policy that comes with the library."""

import json
from dataclasses import replace

import jax
import numpy as np
import pytest
from helpers import DATA, TINY, summary

import jaxmarl
from jaxmarl import InputError
from jaxmarl.base.files import SHIPPED
from jaxmarl.cli import evaluate, train
from jaxmarl.config.composing import compose
from jaxmarl.training.plan import first_weights


@pytest.mark.parametrize("name", ["Champion", "champion_1"])
def test_it_is_small_and_plays_the_usual_arena(name):
    policy = jaxmarl.load(name)
    arena = jaxmarl.make("arena")
    assert SHIPPED[name.lower()].stat().st_size < 1e6
    assert replace(policy.env, reward=arena.reward, observation=arena.observation) == arena
    _, obs = jax.jit(arena.reset)(jax.random.key(0))
    assert np.take_along_axis(obs.mask, policy(obs, jax.random.key(1))[..., None], axis=-1).all()


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (evaluate, ["run=champion", "step=5"], "The champion has no checkpoint at step=5"),
        (evaluate, ["run=champion", "step=5", "players=[idle]"], "The champion has no checkpoint at step=5"),
        (train, ["-m", "algo=ppo", "env=smax_3m", "eval.opponents=champion", "seed=0,1"], "The champion plays only"),
        (evaluate, ["run=champion", "players=[checkpoints,idle]"], "Give it as run="),
        (
            train,
            ["algo=ppo", "env=arena_tiny", "eval.opponents=champion"],
            "The champion plays only .* env=arena",
        ),
        (train, ["algo=ppo", "env=arena", "env.opponent=champion"], "for evaluation.*eval.opponents"),
        (train, ["algo=ppo", "env=arena", "algo.league.scripts=champion"], "for evaluation.*eval.opponents"),
    ],
)
def test_where_it_cannot_play_the_message_says_why(command, arguments, message):
    with pytest.raises(InputError, match=message):
        command.main(arguments)


@pytest.mark.slow
def test_in_a_round_robin_it_wins_about_as_often_as_published(capsys):
    evaluate.main(["players=[champion,replicator,destroyer]", "episodes=128", "devices=1", "format=json"])
    against = json.loads(capsys.readouterr().out)["cross_play"]["champion"]
    wins = {name: each["win_rate"] for name, each in against.items()}
    assert wins == pytest.approx({"replicator": 0.93, "destroyer": 0.95}, abs=0.07)  # three standard errors


@pytest.mark.slow
def test_it_is_an_opponent_during_training_and_afterwards(capsys):
    train.main([f"config={TINY / 'ppo.yaml'}", "run_dir=a", "eval.opponents=champion", "eval.episodes=4"])
    assert summary("a")["eval"]["champion"]["episodes"] == 4
    capsys.readouterr()
    # The stored run's own map is a duel at point-blank range, which luck decides.
    usual = ["env.max_ticks=10800", "env.max_drones=8", "env.max_missiles=16", "env.starting_drone=2s1m1c"]
    usual += ["env.levels=[{width: 1500, height: 1500, clusters: [[1, 50], [1, 50]]}]", "episodes=32"]
    evaluate.main([f"run={DATA / 'format_1/ppo'}", "opponent=champion", *usual, "format=json"])
    assert json.loads(capsys.readouterr().out)["champion"]["score"] < -0.5


@pytest.mark.parametrize(
    "settings",
    [
        {"init": "champion", "algo.steering.width": 96},
        {"init": "champion_1", "algo.unit_critic": False, "algo.network": {"agent_width": 48, "heads": 4, "allies": 3}},
    ],
)
@pytest.mark.slow
def test_training_can_start_from_either_as_the_manual_says(settings):
    weights = first_weights(compose({"algo": "ppo", "env": "arena", **settings}))
    assert np.any(weights["params/weights/value/kernel"])  # which starts as zeros

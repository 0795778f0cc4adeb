"""A suite does what is missing, by the protocol, and gives every algorithm the same game."""

import json
import shutil
import signal
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import flax.linen as nn
import jax.numpy as jnp
import optax
import pytest
from helpers import ROOT, assert_same_run, contents, metrics, run, start, wait_until

import jaxmarl
from jaxmarl import InputError, RunError
from jaxmarl.base.files import names_in
from jaxmarl.cli import suite as command
from jaxmarl.config.algorithms import ALGORITHMS
from jaxmarl.experiments import fingerprints, grid, protocol, report, run_suite, running, suites
from jaxmarl.experiments.running import Workplace
from jaxmarl.learners import ppo
from jaxmarl.machine.devices import Hardware

SUITE = {"tasks": [{"env": {"name": "rps", "opponent": "rock"}, "steps": 640}], "evaluations": 4}
MAPPO = ALGORITHMS["mappo"]
SETTINGS = {"devices": 2, "eval": {"opponents": "rock"}}


def suite(algos="toy", **more):
    return run_suite(SUITE, algos, **{"seeds": 2, "run_dir": "a", "verbose": False} | SETTINGS | more)


@pytest.mark.usefixtures("toy")
def test_it_follows_the_protocol_and_replays_the_best_checkpoint_on_fresh_episodes():
    suite({"fickle": {"algo": "toy", "algo.unlearn_at": 320}}, seeds=1)
    path = Path("a/fickle/rps/seed-0")
    lines = [line for line in metrics(path) if "eval/rock/episodes" in line]
    assert [(line["step"], line["eval/rock/episodes"]) for line in lines] == [(160 * n, 32) for n in (1, 2, 3, 4)]
    record = json.loads((path / "absolute.json").read_text())
    assert (record["best"], record["eval"]["rock"]["episodes"]) == (320, 320)
    stored = jaxmarl.open_run(path)
    assert record["eval"] == stored.evaluate(step=320, episodes=320, seed=protocol.FRESH)
    assert record["eval"] != stored.evaluate(step=320, episodes=320)
    found = report("a", format="json", metric="return", verbose=False)["fickle"]["tasks"]["rps"]["value"]
    assert found == record["eval"]["rock"]["return"] > lines[-1]["eval/rock/return"]


@pytest.mark.usefixtures("toy")
def test_run_again_it_does_only_what_is_missing_and_the_report_names_that(capsys):
    suite(seeds=3)
    done = contents("a/toy/rps/seed-0")
    shutil.move("a/toy/rps/seed-1", "before")
    Path("a/toy/rps/seed-2/absolute.json").unlink()
    report("a", format="json")
    notes = capsys.readouterr().err
    assert "toy on rps, seed 1 (a/toy/rps/seed-1) is missing" in notes
    assert "toy on rps, seed 2 (a/toy/rps/seed-2) is unfinished" in notes

    suite(seeds=4, verbose=True)
    assert "1 of 4 runs are done" in capsys.readouterr().out
    assert contents("a/toy/rps/seed-0") == done
    assert_same_run("before", "a/toy/rps/seed-1")
    assert report("a", format="json", verbose=False)["toy"]["tasks"]["rps"]["runs"] == 4
    everything = contents("a")
    with pytest.raises(InputError, match=r"was trained with algo\.games=8, and not 4"):
        suite(settings={"algo.games": 4}, seeds=5)
    assert contents("a") == everything


@pytest.mark.usefixtures("toy")
def test_a_run_that_fails_does_not_hold_up_the_rest():
    with pytest.raises(RunError, match="1 of 2 runs did not finish, the first being broken on rps, seed 0"):
        suite({"broken": {"algo": "toy", "algo.nan_at": 3}, "sound": "toy"}, seeds=1)
    assert list(report("a", format="json", verbose=False)) == ["sound"]


def test_a_group_that_is_switched_off_is_another_setting():
    config = suites.composing.compose({"algo": "mappo", "env": "smax_3m"})
    running.prepare(Path("a"), config)
    with pytest.raises(InputError, match=r"algo\.deep_set=True, and not None"):
        running.check_unchanged(
            Path("a"), suites.composing.compose({"algo": {"name": "mappo", "deep_set": False}, "env": "smax_3m"})
        )


def test_edited_code_is_not_taken_for_done_and_its_exception_holds_nothing_up(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("edited.py").write_text("from jaxmarl.learners.ppo import loss\n")
    monkeypatch.setattr(running, "train", lambda *_: 1 / 0)
    algos = {"mine": {"algo": "ppo", "algo.loss": "edited:loss"}}
    with pytest.raises(RunError, match=r"2 of 2 runs did not finish.*ZeroDivisionError"):
        suite(algos)
    Path("edited.py").write_text("from jaxmarl.learners.ppo import loss\nCOEF = 2\n")
    with pytest.raises(InputError, match="edited:loss, of mine, has been edited"):
        suite(algos)


def scaled(coef):
    return lambda *arguments: coef * ppo.loss(*arguments)


def weighed(*arguments, coef):
    return coef * ppo.loss(*arguments)


class Weighed:
    def __init__(self, coef):
        self.coef = jnp.array(coef)

    def __call__(self, *arguments):
        return self.coef * ppo.loss(*arguments)


@pytest.mark.parametrize(
    "made",
    [
        lambda value: {"name": "ppo", "loss": scaled(value)},
        lambda value: {"name": "ppo", "loss": partial(weighed, coef=value)},
        lambda value: {"name": "ppo", "loss": Weighed(value)},
        lambda value: {"name": "ppo", "optimizer": optax.lion(value)},
        lambda value: {"name": "ppo", "module": nn.Dense(int(100 * value))},
        lambda value: {"name": replace(MAPPO, make=partial(MAPPO.make, loss=scaled(value)))},
    ],
)
def test_what_is_bound_into_a_scripts_code_counts_as_an_edit(made):
    def fingerprint(value):
        return fingerprints.of(suites.composing.compose({"algo": made(value), "env": "cartpole"}))

    assert fingerprint(0.1) == fingerprint(0.1) != fingerprint(0.5)


def test_a_key_that_is_added_to_a_mapping_is_another_setting():
    def config(*scripts):
        return suites.composing.compose({"algo": {"name": "ppo", "league": {"scripts": list(scripts)}}, "env": "rps"})

    running.prepare(Path("a"), config("rock"))
    running.check_unchanged(Path("a"), config("rock"))
    with pytest.raises(InputError, match=r"algo\.league\.scripts"):
        running.check_unchanged(Path("a"), config("rock", "random"))


def test_on_an_accelerator_the_recipes_suit_the_suites_budgets_and_all_have_one_size(monkeypatch):
    monkeypatch.setattr(Hardware, "usual_size", "large")
    asked = {}
    monkeypatch.setattr(grid, "fill", lambda path, configs, workplace: asked.update(configs))
    run_suite("quick", ["mappo", "pqn"], seeds=1)
    assert {config.run.size for config in asked.values()} == {"small"}
    with pytest.raises(InputError, match="mine is for size=large, and this suite has size=small"):
        run_suite("quick", {"mine": {"algo": "mappo", "size": "large"}})
    run_suite("quick", ["mappo", "pqn"], seeds=1, size="large")
    assert {config.run.size for config in asked.values()} == {"large"}


def test_an_algorithms_file_brings_no_game_and_no_early_stop():
    Path("best.yaml").write_text(
        "algo: {name: mappo, lr: 0.1}\nenv: {name: smax_3m, see_enemy_actions: false}\nsteps: 5\n"
    )
    assert suites._settings_of("best.yaml") == {"algo": {"name": "mappo", "lr": 0.1}, "env": {}}
    Path("early.yaml").write_text("algo: mappo\nstop: {target: 0}\n")
    with pytest.raises(InputError, match="equal budgets"):
        run_suite("quick", "early.yaml")


@pytest.mark.parametrize("name", names_in(suites.SUITES))
def test_every_algorithm_gets_the_same_game_whatever_its_recipe(name):
    task = suites.read_suite(name)[1].tasks[0]
    fixed = suites.pinned(task, {}, Workplace())
    first, *others = (suites.composing.compose(fixed | {"algo": algo}) for algo in ("mappo", "qmix", "random"))
    for other in others:
        assert (other.game, other.eval_opponents, other.run.steps) == (first.game, first.eval_opponents, task.steps)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("algos=[mappo]", "Name a suite"),
        ("suite=smac algos=mappo", "Did you mean 'smax'"),
        ("suite=quick algos=[mappo,mappo]", "same name"),
        ("suite=quick algos=mappo tasks=smax_8m", "Unknown task"),
        ("suite=quick algos=mappo,masac", "masac on smax_3m: SAC is for continuous actions"),
        ("suite=quick algos=mappo eval.every=10", "The protocol sets eval.every"),
        ("suite=quick algos=mappo stop.seconds=10", "equal budgets"),
        ("suite=quick algos=mappo config=bad.yaml", "takes no config"),
        ("suite=quick algos=mappo seeds=1e6", "at most 10,000 runs"),
        ("suite=quick algos=random run_dir=.", "already in use"),
        ("suite=bad.yaml algos=mappo", r"bad\.yaml: tasks\.0\.steps is missing"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message):
    Path("bad.yaml").write_text("tasks:\n  - env: smax_3m\n")
    with pytest.raises(InputError, match=message):
        command.main(arguments.split())
    assert [path.name for path in Path().iterdir()] == ["bad.yaml"]


@pytest.mark.slow
@pytest.mark.parametrize("launcher", [[], ["hydra/launcher=basic"]])
def test_a_users_suite_and_algorithm_survive_a_kill_and_end_in_a_report(launcher, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("mine").mkdir()
    Path("mine/short.yaml").write_text("base: cartpole\nmax_steps: 20\n")
    Path("mine/suite.yaml").write_text("evaluations: 5\ntasks:\n- {env: short.yaml, steps: 200_000}\n")
    Path("narrow.yaml").write_text("algo: {name: 'examples.a2c:A2C', hidden: 4}\n")
    arguments = [
        sys.executable,
        "-m",
        "jaxmarl.suite",
        "suite=mine/suite.yaml",
        "algos=narrow.yaml",
        "seeds=2",
        "devices=1",
    ]
    process = start(arguments)
    wait_until(Path("runs/suite/narrow/short/seed-0/metrics.jsonl").exists, process)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert "Next: python -m jaxmarl.report runs/suite" in run([*arguments, *launcher])[0]
    output = run([sys.executable, "-m", "jaxmarl.report", "runs/suite", "format=json"])[0]
    assert json.loads(output)["narrow"]["tasks"]["short"]["runs"] == 2

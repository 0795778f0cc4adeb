"""A search prunes, survives, resumes, and reports fresh seeds."""

import json
import signal
import sys
from pathlib import Path

import pytest
from helpers import run, start, wait_until

import jaxmarl
from jaxmarl import InputError, RunError
from jaxmarl.cli import search as command
from jaxmarl.experiments import ranges, running, search, trials
from jaxmarl.training import program

RATE = {"algo.lr": "loguniform(1e-3,10)"}


def searched(space=RATE, **more):
    settings = space | {"env.opponent": "rock", "eval.opponents": "rock", "stop.metric": "return"}
    return search(
        "toy",
        "rps",
        settings=settings,
        **{"steps": 320, "devices": 2, "retrain": 2, "run_dir": "a", "verbose": False} | more,
    )


def test_ranges_stand_alone_or_inside_a_schedule():
    space = {
        "algo.lr": "{linear:[loguniform(1e-4, 1e-2),uniform(0,1)]}",
        "algo.epochs": "randint(1,4)",
        "algo.clip": "0.1,0.2",
    }
    assert ranges.parameters(space) == {
        "algo.lr[0]": ("loguniform", (1e-4, 1e-2)),
        "algo.lr[1]": ("uniform", (0, 1)),
        "algo.epochs": ("randint", (1, 4)),
        "algo.clip": ("choice", ("0.1", "0.2")),
    }
    point = {"algo.lr[0]": 0.00123456, "algo.lr[1]": 0.5, "algo.epochs": 3, "algo.clip": "0.2"}
    assert ranges.as_settings(space, point) == {"algo": {"lr": {"linear": [0.001235, 0.5]}, "epochs": 3, "clip": 0.2}}


@pytest.mark.usefixtures("toy")
def test_it_prunes_the_hopeless_shares_one_compilation_and_reports_fresh_seeds(monkeypatch):
    programs = set()
    advance = program.Program.advance
    monkeypatch.setattr(
        program.Program, "advance", lambda self, *rest: programs.add(self.compiled) or advance(self, *rest)
    )
    found = searched(trials=10)
    everyone = trials.read_all(Path("a"))
    pruned = [trial for trial in everyone if trial.state == "pruned"]
    best = max((trial for trial in everyone if trial.state == "complete"), key=lambda trial: trial.value)
    assert pruned
    assert all(len(trial.evaluations) < 10 and trial.value < best.value for trial in pruned)
    assert len(programs) == 1

    assert list(found["result"]["seeds"]) == ["1", "2"]  # the trials had seed 0
    fresh = [
        json.loads(path.read_text())["eval"]["rock"]["return"] for path in found["folder"].glob("*/*/*/absolute.json")
    ]
    assert found["result"]["return"] == pytest.approx(sum(fresh) / 2)
    assert jaxmarl.recipe(config=found["config"])[1].lr == pytest.approx(best.point["algo.lr"], rel=1e-3)


@pytest.mark.usefixtures("toy")
def test_it_survives_trials_that_are_refused_or_give_nan():
    found = searched({"algo.nan_at": "choice(1,null)", "algo.games": "choice(3,8)"}, trials=8, retrain=1, prune=False)
    causes = " ".join(str(trial.cause) for trial in trials.read_all(Path("a")))
    assert "NaN" in causes
    assert "does not divide" in causes
    assert found["best"] == {"algo.nan_at": "null", "algo.games": "8"}
    with pytest.raises(RunError, match="No trial finished"):
        searched({"algo.nan_at": 1} | RATE, trials=1, run_dir="b")


@pytest.mark.usefixtures("toy")
def test_a_search_in_two_parts_equals_one_and_keeps_its_ranges():
    searched(trials=3, retrain=1, run_dir="whole")
    searched(trials=1, retrain=1)
    search(resume="a", trials=3, verbose=False)
    assert trials.read_all(Path("a")) == trials.read_all(Path("whole"))
    with pytest.raises(InputError, match=r"another algo\.lr"):
        searched({"algo.lr": "uniform(0,1)"})


def begun(monkeypatch, env="cartpole", settings=RATE):
    """Its one trial fails as it starts to train."""
    monkeypatch.setattr(running, "train", lambda *_: 1 / 0)
    with pytest.raises(RunError, match="No trial finished"):
        search("ppo", env, settings=settings, trials=1, run_dir="a", verbose=False)


@pytest.mark.parametrize("edited", ["choice_a", "choice_b"])
def test_an_edit_to_any_of_its_choices_is_noticed(edited, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    for name in ("choice_a", "choice_b"):
        monkeypatch.delitem(sys.modules, name, raising=False)
        Path(f"{name}.py").write_text("from jaxmarl.learners.ppo import loss\n")
    begun(monkeypatch, settings={"algo.loss": "choice(choice_a:loss,choice_b:loss)"})
    Path(f"{edited}.py").write_text("from jaxmarl.learners.ppo import loss\nCOEF = 2\n")
    with pytest.raises(InputError, match=f"{edited}:loss has been edited"):
        search(resume="a", trials=2, verbose=False)


def test_it_keeps_its_size_and_notices_an_edited_game(monkeypatch):
    Path("game.yaml").write_text("game: cartpole\nmax_steps: 50\n")
    begun(monkeypatch, "game.yaml")
    assert trials.manifest_of(Path("a"))["settings"]["size"] == "small"
    Path("game.yaml").write_text("game: cartpole\nmax_steps: 60\n")
    with pytest.raises(InputError, match=r"env\.max_steps=50, and not 60"):
        search(resume="a", trials=2, verbose=False)


def test_a_strangers_search_runs_no_code():
    Path("a").mkdir()
    stored = {
        "settings": {"algo": {"name": "ppo"}, "env": {"name": "rps"}},
        "space": {"algo.loss": "choice(os:abort,null)"},
    }
    Path("a/search.json").write_text(json.dumps(stored | {"format_version": 5, "request": {}, "metric": "return"}))
    with pytest.raises(InputError, match="names Python code"):
        command.main(["resume=a"])
    with pytest.raises(InputError, match="none of choice"):
        ranges.typed({"algo.optimizer": "choice(adam,sgd)"}, {"algo.optimizer": "os:abort"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("algo.lr=1e-3", "nothing to search"),
        ("algo.lr=loguniform(0,1)", "two numbers above 0"),
        ("algo.lr=uniform(2,1)", "the lower first"),
        ("algo.epochs=randint(1,2.5)", "whole numbers"),
        ("algo.lr=interval(0,1)", "no range here"),
        ("algo.lrr=uniform(0,1)", "Did you mean 'algo.lr'"),
        ("env.max_steps=randint(5,9)", "only hyperparameters"),
        ("algo.lr=uniform(0,1) parallel=2", "for a launcher"),
        ("algo.lr=uniform(0,1) eval.every=5", "sets eval.every itself"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message):
    with pytest.raises(InputError, match=message):
        command.main(["algo=ppo", "env=cartpole", *arguments.split()])
    assert list(Path().iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("launcher", [[], ["hydra/launcher=submitit_local", "parallel=2"]])
def test_it_goes_on_after_a_kill(launcher):
    begin = [sys.executable, "-m", "jaxmarl.search"]
    settings = (
        "algo=reinforce env=cartpole steps=1e6 devices=1 algo.lr=loguniform(1e-4,1e-2) trials=3 retrain=1 run_dir=a"
    )
    process = start([*begin, *settings.split()])
    wait_until(Path("a/trials/000/metrics.jsonl").exists, process)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    (cut_off,) = trials.read_all(Path("a"))
    assert "On 1 fresh seed " in run([*begin, "resume=a", *launcher])[0]
    everyone = trials.read_all(Path("a"))
    assert [trial.state for trial in (cut_off, *everyone)] == ["running", *["complete"] * 3]
    assert everyone[0].point == cut_off.point

import gc
from pathlib import Path

import jax
import numpy as np
import pytest
from helpers import assert_same_run, contents, metrics, saved_state, saved_steps, summary

from jaxmarl import InputError
from jaxmarl.base.errors import RunError
from jaxmarl.cli import train
from jaxmarl.training.loop import Loop


def test_a_run_leaves_its_folder_and_says_what_to_try_next(toy, capsys):
    toy("run_dir=my runs/é $1", "steps=600", draws=True)
    folder = Path("my runs/é $1")
    assert {path.name for path in folder.glob("[!.]*")} == {
        *("config.yaml", "metrics.jsonl", "summary.json", "checkpoints", "curves.png")
    }
    result = summary(folder)
    assert (result["format_version"], result["status"], result["steps"]) == (5, "complete", 608)
    assert result["eval"]["random"]["episodes"] == 32
    assert metrics(folder)[-1]["eval/random/win_rate"] == result["eval"]["random"]["win_rate"] > 0.6
    assert capsys.readouterr().out.endswith("Next: python -m jaxmarl.evaluate 'run=my runs/é $1'\n")

    train.main([f"config={folder / 'config.yaml'}"])
    assert_same_run(folder, next(Path("runs").iterdir()))


def test_each_of_several_seeds_is_the_run_with_that_seed(toy, capsys):
    toy("run_dir=three", "seed=4", "seeds=3")
    assert "seed 6 win rate" in capsys.readouterr().out
    toy("run_dir=one", "seed=5")
    middle = jax.tree.map(lambda leaf: leaf[1:2], saved_state("three"))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), middle, saved_state("one"))

    result = summary("three")["eval"]["random"]
    scores = [result["seeds"][seed]["score"] for seed in "456"]
    assert result["seeds"]["5"] == summary("one")["eval"]["random"]
    assert len(set(scores)) == 3
    assert result["score"] == pytest.approx(np.mean(scores))
    margin = 4.3027 * np.std(scores, ddof=1) / 3**0.5
    assert result["interval"]["score"] == pytest.approx([np.mean(scores) - margin, np.mean(scores) + margin], rel=1e-4)
    assert metrics("three")[-1]["seed/5/eval/random/score"] == scores[1]


def test_checkpoints_follow_their_settings(toy):
    toy("run_dir=a", "checkpoint.every=200", "checkpoint.keep=2", "checkpoint.at=[40,1e2]", "eval.episodes=0")
    assert saved_steps("a") == [64, 128, 608, 640]
    assert summary("a")["eval"] == {}


@pytest.mark.slow
def test_a_time_limit_stops_each_launch_after_some_progress(toy):
    toy("run_dir=a", "stop.seconds=1e-3")
    assert (summary("a")["status"], saved_steps("a")) == ("time_limit", [32])
    toy("resume=a")
    assert saved_steps("a") == [32, 64]
    toy("resume=a", "stop.seconds=null")
    toy("run_dir=whole")
    assert_same_run("a", "whole")


@pytest.mark.slow
def test_a_target_stops_the_run_at_the_first_evaluation_that_reaches_it(toy):
    settings = ["eval.every=64", "eval.batch=32", "algo.lr=1", "steps=3200"]
    toy("run_dir=whole", *settings)
    first = next(line["step"] for line in metrics("whole") if line.get("eval/random/win_rate", 0) >= 0.8)
    toy("run_dir=a", "stop.target=0.8", "stop.metric=win_rate", *settings)
    assert 64 < first < 3200
    assert (summary("a")["status"], summary("a")["steps"], saved_steps("a")[-1]) == ("target", first, first)


@pytest.mark.parametrize(("quantity", "iteration", "step"), [("reward", 6, 224), ("logits", 7, 256)])
def test_a_nan_stops_the_run_and_is_never_saved(toy, quantity, iteration, step):
    with pytest.raises(RunError, match=f"step {step}, with NaN or infinity in: {quantity}. The checkpoint of step 128"):
        toy("run_dir=a", f"algo.nan_at={iteration}", f"algo.nan_in={quantity}", "checkpoint.keep=1", draws=True)
    assert saved_steps("a") == [128]
    assert Path("a/curves.png").is_file()
    assert np.isfinite(saved_state("a")["shared"]["logits"]).all()


def test_steps_are_counted_past_two_to_the_31(toy):
    first = 2**31 - 32
    schedule = f"algo.lr={{step:[[0,1],[{2**31},0.5]]}}"
    toy("run_dir=a", f"algo.first_step={first}", f"steps={first + 64}", "log.every=32", schedule, "eval.episodes=0")
    toy("resume=a", f"steps={first + 96}")
    assert [line["step"] for line in metrics("a")] == [2**31, 2**31 + 32, 2**31 + 64]
    assert metrics("a")[-1]["lr"] == 0.5
    assert saved_steps("a")[-1] == summary("a")["steps"] == 2**31 + 64


@pytest.mark.slow
@pytest.mark.parametrize(("every", "allowed"), [(10**6, 150), (800, 150 + 8 * 70)])
def test_memory_is_flat_over_two_hundred_intervals(toy, monkeypatch, every, allowed):
    """No array is kept. Each checkpoint leaves some fifty lists behind, and the progress bar has a bounded history."""
    held, write = [], Loop._write

    def measure(run, line):
        write(run, line)
        if line["step"] in (40 * 32, 240 * 32):  # collecting takes seconds in a process that has run other tests
            gc.collect()
            objects = sum(type(each).__name__ != "ProgressSample" for each in gc.get_objects())
            held.append((objects, sum(array.nbytes for array in jax.live_arrays())))

    monkeypatch.setattr(Loop, "_write", measure)
    toy("run_dir=a", "steps=8000", "log.every=32", f"checkpoint.every={every}", "eval.every=800")
    (objects, size), (later_objects, later_size) = held
    assert later_objects - objects < allowed
    assert later_size == size


def test_a_run_that_cannot_fit_is_refused_and_frees_its_folder(toy):
    with pytest.raises(InputError, match=r"need [\d,.]+ GB of memory, and the .* has .* Lower algo.games"):
        toy("run_dir=a", "algo.games=4096", "algo.ballast=1e9")
    toy("run_dir=a", "steps=1", "eval.episodes=0")
    assert saved_steps("a") == [32]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("run_dir=used", "used is already in use"),
        ("run_dir=used/config.yaml", "is already in use"),
        ("run_dir=used/config.yaml/below", "Cannot write in .*: Not a directory"),
        ("resume=missing", "is not a run's folder"),
    ],
)
def test_a_folder_that_cannot_be_used_is_left_alone(toy, argument, message):
    Path("used").mkdir()
    Path("used/config.yaml").write_text("mine: 1")
    with pytest.raises(InputError, match=message):
        toy(argument)
    assert contents(".") == {Path("used/config.yaml"): b"mine: 1"}

import sys
from pathlib import Path

import pytest
import wandb
from helpers import TOY, TRAIN_TOY, environment, metrics, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from jaxmarl import InputError


@pytest.mark.slow
def test_tensorboard_holds_each_line_once_across_a_resume(toy):
    toy("run_dir=a", "steps=160", "log.tensorboard=true")
    toy("resume=a", "steps=400")
    events = EventAccumulator("a/tensorboard").Reload().Scalars("lr")
    assert [(event.step, event.value) for event in events] == [
        (line["step"], pytest.approx(line["lr"])) for line in metrics("a")
    ]


@pytest.mark.slow
def test_wandb_records_offline(tmp_path):
    offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "HOME": str(tmp_path)}
    run(
        [*TRAIN_TOY, TOY, "run_dir=a", "log.wandb=true", "log.wandb_project=my-project"],
        env=environment(**offline),
    )
    (record,) = Path("a/wandb").glob("offline-run-*/*.wandb")
    for expected in ("my-project", "eval/random/win_rate", str(metrics("a")[-1]["lr"])):
        assert expected.encode() in record.read_bytes()


@pytest.mark.parametrize("package", ["tensorboard", "wandb"])
def test_an_extra_is_needed_only_when_it_is_on(toy, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f"pip install {package}"):
        toy(f"log.{package}=true")
    toy(f"log.{package}=false", "run_dir=a", "steps=1", "eval.episodes=0")
    assert not Path("a", package).exists()


def test_a_tracker_that_cannot_start_leaves_the_folder_free(toy, monkeypatch):
    def refuse(**settings):
        raise wandb.Error("Not logged in.")

    monkeypatch.setattr(wandb, "init", refuse)
    with pytest.raises(InputError, match="Not logged in"):
        toy("run_dir=a", "log.wandb=true")
    toy("run_dir=a", "steps=1", "eval.episodes=0")

"""What an earlier format called `champion` is `champion_1`."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import DATA

import jaxmarl
from jaxmarl.storage import retention
from jaxmarl.storage.folder import RunFolder


@pytest.fixture
def old_run():
    """A stored run, as if it had been evaluated against the champion of its day."""
    run = Path(shutil.copytree(DATA / "format_1/ppo", "old"))
    for name, before in {"config.yaml": "[random]", "metrics.jsonl": "/random/", "summary.json": '"random"'}.items():
        (run / name).write_text((run / name).read_text().replace(before, before.replace("random", "champion")))
    (run / "checkpoints/320/best.json").write_text(json.dumps({"value": 0, "contest": {"opponent": "champion"}}))
    return RunFolder(run)


def opponents(folder):
    """As the settings, the summary, the metrics and the best checkpoint name them."""
    logged = {name.split("/")[1] for name in jaxmarl.open_run(folder.path).metrics if name.startswith("eval/")}
    named = folder.read_config()["eval"]["opponents"]
    return [*named, *folder.read_summary()["eval"], *logged, retention.best(folder).contest["opponent"]]


def test_an_old_run_met_the_first_champion_and_is_read_without_being_changed(old_run):
    before = (old_run.path / "metrics.jsonl").read_bytes()
    assert opponents(old_run) == ["champion_1"] * 4
    assert (old_run.path / "metrics.jsonl").read_bytes() == before


def test_it_still_did_once_a_resume_has_stored_its_settings_anew(old_run):
    old_run.write_config(old_run.read_config())
    assert opponents(old_run) == ["champion_1"] * 4


def test_a_run_of_today_met_todays(old_run):
    path = old_run.path / "config.yaml"
    path.write_text(path.read_text().replace("format_version: 1", "format_version: 5"))
    assert opponents(old_run) == ["champion"] * 4

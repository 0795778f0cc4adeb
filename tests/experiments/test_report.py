"""What the report reads, refuses and writes."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA
from learning import baselines as shipped

import jaxmarl
from jaxmarl import InputError
from jaxmarl.cli import report as command
from jaxmarl.experiments import baselines, comparing, marl_eval, report, results, sources, suites
from jaxmarl.experiments.running import Workplace
from jaxmarl.views import report_figures

X = [[0, 0.2], [0.4, 0.6], [0.8, 1], [1, 5]]
Y = [[0, 0.1], [0.5, 0.6], [0.5, 0.7], [0.9, 2]]


def file_of(tables, name="a.json", metric="return", steps=200):
    """From each algorithm's final scores, [runs, tasks]. A curve rises to its score from 0."""
    data = {}
    for algorithm, table in tables.items():
        for (run, task), score in np.ndenumerate(table):
            entry = {"absolute_metrics": {metric: [score]}}
            entry |= {
                f"step_{n}": {"step_count": n * steps // 2, "elapsed_time": 1.5, metric: [n * score / 2]}
                for n in range(3)
            }
            data.setdefault(f"t{task}", {}).setdefault(algorithm, {})[f"seed_{run}"] = entry
    Path(name).write_text(json.dumps({"game": data}))
    return name


def numbers(*paths, **settings):
    return report(*paths, format="json", verbose=False, **settings)


def test_the_command_prints_the_known_answers_and_writes_nothing(capsys):
    command.main([file_of({"x": X, "y": Y}), "normalize=false", "format=json"])
    output, notes = capsys.readouterr()
    x = json.loads(output)["x"]
    assert [x[kind]["value"] for kind in ("iqm", "median", "mean", "optimality_gap")] == pytest.approx(
        [0.7, 1.125, 1.125, 0.375]
    )
    assert x["iqm"]["low"] < 0.7 < x["iqm"]["high"]
    assert (x["improvement"]["y"]["value"], json.loads(output)["y"]["improvement"]["x"]["value"]) == (0.5625, 0.4375)
    assert "too narrow" in notes
    assert [path.name for path in Path().iterdir()] == ["a.json"]


def test_returns_are_scaled_by_the_extremes_of_every_logged_number_unless_those_are_given():
    data = json.loads(Path(file_of({"x": [[4.0]], "y": [[2.0]]})).read_text())
    data["game"]["t0"]["y"]["seed_0"]["step_1"]["return"] = [-6, 14]  # single episodes count
    Path("a.json").write_text(json.dumps(data), encoding="utf-16")
    assert numbers("a.json")["x"]["mean"]["value"] == pytest.approx(0.5)
    assert numbers("a.json", bounds={"t0": [0, 16]})["x"]["mean"]["value"] == pytest.approx(0.25)


def test_rates_are_not_scaled_and_percentages_become_shares():
    found = numbers(file_of({"x": [[0.4]]}, metric="win_rate"), file_of({"y": [[0.6, 90]]}, "b.json", "win_rate"))
    assert [each["mean"]["value"] for each in found.values()] == pytest.approx([0.4, 0.006])


def file_of_one_run(evaluations, absolute):
    run = {f"step_{n}": {"step_count": 100 * n} | metrics for n, metrics in enumerate(evaluations)}
    Path("a.json").write_text(json.dumps({"game": {"t": {"x": {"seed_0": run | {"absolute_metrics": absolute}}}}}))
    return "a.json"


def test_mavas_win_rate_is_a_percentage_even_below_one():
    lost = {"mean_episode_return": [0.4], "win_rate": [0.0]}
    path = file_of_one_run([lost, lost], lost | {"win_rate": [100 * 3 / 320]})
    assert numbers(path)["x"]["mean"]["value"] == pytest.approx(3 / 320)


@pytest.mark.parametrize(("absolute", "score"), [([47], -4), ([30], 30), ([47, 13], 30)])
def test_benchmarls_luckiest_episode_is_no_score(absolute, score, capsys):
    path = file_of_one_run([{"return": [47, 11]}, {"return": [-6, -2]}], {"return": absolute})
    assert report(path, normalize=False, format="json")["x"]["mean"]["value"] == score
    assert ("the score is the last evaluation's" in capsys.readouterr().err) == (score == -4)


def test_a_task_that_one_algorithm_lacks_is_named_and_left_out_of_the_aggregates(capsys):
    found = report(file_of({"x": [[1.0, 9]], "y": [[2.0]]}), normalize=False, format="json")
    assert (found["x"]["mean"]["value"], found["x"]["tasks"]["t1"]["value"]) == (1, 9)
    assert "t1 is left out of the aggregates, because it is missing for y" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON at line 1"),
        ("[]", "the whole is not a group"),
        ("{}", "holds no run"),
        ('{"g": {"t": {"a": {"r": {"step_0": 3}}}}}', "'g/t/a/r/step_0' is not a group"),
        ('{"g": {"t": {"a": {"r": {"step_0": {"return": [1]}}}}}}', "no number as its step_count"),
        ('{"g": {"t": {"a": {"r": {"step_0": {"step_count": 1, "return": ["x"]}}}}}}', "not a list of numbers"),
        ('{"g": {"t": {"a": {"r": {"step_0": {"step_count": 1, "return": [NaN]}}}}}}', "is not a number"),
        ('{"g": {"t": {"a": {"r": {"step_0": {"step_count": 1, "a": [1], "b": [1]}}}}}}', "metric= one of: 'a', 'b'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    Path("a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        numbers("a.json")


def test_unequal_budgets_are_compared_only_on_request_and_never_pooled():
    paths = file_of({"x": X}), file_of({"y": Y}, "b.json", steps=400)
    with pytest.raises(InputError, match=r"200 steps for x in a\.json and 400 steps for y"):
        numbers(*paths)
    assert list(numbers(*paths, unequal_budgets=True)) == ["x", "y"]
    with pytest.raises(InputError, match="have different budgets"):
        numbers(*paths, labels=["z", "z"], unequal_budgets=True)


def test_no_curve_is_read_before_its_start():
    late = json.loads(Path(file_of({"y": Y}, "b.json", steps=4000)).read_text())
    for task in late["game"].values():
        for run in task["y"].values():
            del run["step_0"]
    Path("b.json").write_text(json.dumps(late))
    found = comparing.compare(sources.read([Path(file_of({"x": X})), Path("b.json")]).results, None, False, {}, True)
    assert (list(found.efficiency), found.axis[0], found.axis[-1]) == (["x"], 0, 200)
    assert any("sample efficiency leaves out y" in note for note in found.notes)


def result_of(algorithm, steps, returns, run="0", source="a.json"):
    curves = {"return": np.array(returns, float)}
    return results.Result(algorithm, "t", run, "g", source, np.array(steps), curves, {"return": returns[-1]}, True)


def compared(*found):
    return comparing.compare(found, None, False, {}, True)


def test_a_longer_runs_curve_keeps_its_early_shape():
    found = compared(result_of("x", [0, 100], [0, 1]), result_of("y", [0, 50, 100, 10_000], [0, 1, 0, 0]))
    assert found.efficiency["y"].value[[0, 10, 20]] == pytest.approx([0, 1, 0])


def test_an_algorithm_with_one_evaluation_does_not_cut_the_others_curves():
    found = compared(result_of("x", [0, 100], [0, 1]), result_of("y", [100], [1]))
    assert (list(found.efficiency), found.axis[0]) == (["x"], 0)
    assert list(compared(result_of("x", [100], [0]), result_of("y", [100], [1])).efficiency) == ["x", "y"]


def test_a_run_and_its_export_do_not_count_twice_but_two_that_never_learn_do():
    run = result_of("x", range(7), [0, 1, 2, 3, 4, 5, 6], "seed 3", "runs/x")
    Path("a.json").write_text(json.dumps(marl_eval.written([run, result_of("y", [0, 2, 4, 6], [0, 0, 0, 0])])))
    with pytest.raises(InputError, match=r"has seed 3 twice, in runs/x and in a\.json"):
        compared(run, *marl_eval.read(Path("a.json")))
    flat = compared(*(result_of("x", range(7), [0] * 7, name, name) for name in "ab"))
    assert len(flat.rows["t"].cells["x"].finals) == 2


def test_tasks_of_one_name_in_different_games_stay_apart():
    Path("b.json").write_text(Path(file_of({"x": [[1.0]]})).read_text().replace("game", "Other"))
    assert list(numbers("a.json", "b.json")["x"]["tasks"]) == ["game/t0", "other/t0"]


def test_a_label_keeps_the_algorithms_of_one_file_apart():
    paths = file_of({"x": X, "y": Y}), file_of({"x": Y}, "b.json")
    assert list(numbers(*paths, labels=["old", "new"])) == ["old x", "old y", "new"]


def test_long_names_that_differ_in_the_middle_differ_in_a_figure():
    names = [f"mappo entropy_weight=0.01 epochs={epochs} gae_lambda=0.95 minibatch=512" for epochs in (2, 4)]
    figure = report_figures.aggregates(compared(*(result_of(name, [0, 1], [0, 1]) for name in names)))
    assert [" ".join(label.get_text().split()) for label in figure.axes[0].get_yticklabels()] == names


@pytest.mark.usefixtures("two_runs")
def test_an_unfinished_search_among_the_runs_is_named_and_left_out(capsys):
    Path("runs/tuning").mkdir()
    Path("runs/tuning/search.json").write_text("{}")
    assert list(report("runs", format="json")) == ["toy"]
    assert "runs/tuning is unfinished" in capsys.readouterr().err


def edited(run, name, old, new):
    text = Path(run, name).read_text()
    assert old in text
    Path(run, name).write_text(text.replace(old, new))


@pytest.fixture
def two_runs(toy):
    for seed in (0, 1):
        toy(f"seed={seed}", f"run_dir=runs/{seed}")


@pytest.mark.usefixtures("two_runs")
@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("summary.json", '"env": 1', '"env": 2', "the game's version is 1 in runs/0, and 2 in runs/1"),
        ("config.yaml", "length: 3", "length: 4", "env.length is 3 in runs/0, and 4 in runs/1"),
        ("config.yaml", "steps: 640", "steps: 650", "different budgets"),
    ],
)
def test_runs_that_differ_are_not_pooled(name, old, new, message):
    assert numbers("runs")["toy"]["tasks"]["higher"]["runs"] == 2
    edited("runs/1", name, old, new)
    with pytest.raises(InputError, match=message):
        numbers("runs")


@pytest.mark.usefixtures("two_runs")
def test_other_hyperparameters_get_other_names_and_a_seed_counts_once():
    assert numbers("runs", "runs/0")["toy"]["tasks"]["higher"]["runs"] == 2
    shutil.copytree("runs/0", "runs/copy")
    with pytest.raises(InputError, match="has seed 0 twice"):
        numbers("runs")
    edited("runs/copy", "config.yaml", "ballast: 1", "ballast: 2")
    assert list(numbers("runs")) == ["toy ballast=1", "toy ballast=2"]


def test_each_seed_of_a_run_of_format_1_is_a_result():
    run = jaxmarl.open_run(DATA / "format_1/qmix")
    found = numbers(run, metric="return", normalize=False)["qmix"]["tasks"]["smax_8m"]
    assert (found["runs"], found["value"]) == (2, pytest.approx(run.summary["eval"]["script"]["return"]))


def test_every_file_is_written_and_names_stay_text():
    names = ["=1+1", "_a$b$ <script>|[x](y)\\input{z}%\n"]
    written = report(file_of(dict(zip(names, (X, Y), strict=True)), metric="m\n\\relax"), out="paper", verbose=False)
    figures = [
        f"{name}.{kind}"
        for name in ("aggregates", "improvement", "profiles", "efficiency", "tasks")
        for kind in ("png", "pdf", "csv")
    ]
    tables = [f"{name}.{kind}" for name in ("aggregates", "improvement", "tasks") for kind in ("tex", "md")]
    assert {path.name for path in Path("paper").iterdir()} == {*figures, *tables, "index.html", "marl_eval.json"}
    assert "\n\\relax" not in Path("paper/aggregates.tex").read_text()
    assert "<script" not in Path("paper/index.html").read_text()
    assert (
        r"{}\_a\$b\$ \textless{}script\textgreater{}\textbar{}[x](y)\textbackslash{}input\{z\}\% &"
        in Path("paper/aggregates.tex").read_text()
    )
    assert r"| \_a\$b\$ &lt;script&gt;\|[x\](y)\\input{z}% |" in Path("paper/aggregates.md").read_text()
    assert list(csv.reader(Path("paper/aggregates.csv").read_text().splitlines()))[1][:2] == ["'=1+1", "iqm"]
    assert b"/Type3" not in Path("paper/tasks.pdf").read_bytes()
    assert numbers("paper/marl_eval.json") == written
    with pytest.raises(InputError, match="would overwrite"):
        report("paper/marl_eval.json", out="paper")

    report(file_of({"alone": X}), out="paper", verbose=False)
    assert [path.name for path in Path("paper").glob("improvement.*")] == ["improvement.csv"]


def test_the_baselines_are_those_of_the_recorded_studies():
    assert {path: path.read_text() for path in baselines.FOLDER.iterdir()} == shipped.files()
    found = numbers(baselines="mappo", tasks="rware_tiny_2ag")["mappo (baseline)"]["tasks"]["rware_tiny_2ag"]
    runs = json.loads((shipped.RESULTS / "mappo-rware_tiny_2ag.json").read_text())
    assert found["value"] == pytest.approx(np.mean([run["eval"]["default"]["score"] for run in runs]), abs=1e-3)


def test_the_baselines_agree_on_their_games():
    games = {}
    for result in (result for name in baselines.names() for result in baselines.read(name)):
        assert games.setdefault(result.task, result.conditions) == result.conditions, result.algorithm


@pytest.mark.parametrize("name", ["smax", "lbf", "rware", "overcooked"])
def test_a_suites_runs_can_be_compared_with_mappos_baselines(name):
    known = {result.task: result for result in baselines.read("mappo")}
    for task in suites.read_suite(name)[1].tasks:
        config = suites.composing.compose(suites.pinned(task, {}, Workplace()) | {"algo": "random"})
        ours = results.of_run(config.as_data(), config.game.version, 0, {"step": []}, {}, "")
        assert (ours.conditions, ours.budget) == (known[ours.task].conditions, known[ours.task].budget)

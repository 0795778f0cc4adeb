"""Tables of what the learners achieve."""

import re

import numpy as np
from learning.pairs import COLUMNS
from learning.studies import ARENA_PARTS, MAPS, SHORT_ARENA, STUDIES

from generate.cells import cpu, each_seed, measured, results, rounded, table, with_interval
from jaxmarl.evaluation import intervals

REPRODUCE = "python benchmarks/learning/reproduce.py"
# Of Sodhani and Pahuja (2018), by method: the return at each count of episodes, and then the last column.
REPORTED = {
    "lightkey": {
        "no self-play": (-4.71, -4.18, -3.15, None, 530),
        "self-play": (-4.65, -4.10, -3.08, None, 460),
        "with memory": (-4.55, -3.65, -2.74, None, 320),
    },
    "acrobot": {
        "no self-play": (-999, -995, -1000, -995, None),
        "self-play": (-1000, -1000, -1000, -1000, 0.019),
        "with memory": (-921, -998, -897, -970, 0.108),
    },
}
# Win rates on SMAX, in percent. See the text under the table in docs/games/smax.md.
MAVA = {
    "2s3z": 95,
    "3s5z": 97,
    "3s_vs_5z": 93,
    "6h_vs_8z": 99,
    "3s5z_vs_3s6z": 76,
    "5m_vs_6m": 8,
    "10m_vs_11m": 67,
    "27m_vs_30m": 80,
}
MAT = {"5m_vs_6m": 68, "smacv2_10_units": 71, "smacv2_20_units": 63}


def runs_of(study):
    return results(f"learning/{study}")


def outcome(study, opponent=None):
    """Over all its seeds, against this opponent or else its first."""
    runs = runs_of(study)
    opponent = opponent or next(iter(runs[0]["eval"]))
    return intervals.over_seeds({run["seeds"][0]: run["eval"][opponent] for run in runs})


def minutes(study):
    """Of wall time, for each seed."""
    runs = runs_of(study)
    return sum(run["wall_seconds"] for run in runs) / 60 / sum(len(run["seeds"]) for run in runs)


def studies(metric, *names):
    """A row for each study and opponent, with the final `metric`."""
    rows = []
    for name in names:
        runs = runs_of(name)
        for opponent in runs[0]["eval"]:
            result = outcome(name, opponent)
            rows.append(
                {
                    "Settings": f"`{STUDIES[name].command}`",
                    "Against": f"`{opponent}`" * (len(runs[0]["eval"]) > 1),
                    _heading(metric): with_interval(result, metric),
                    "Each seed": each_seed(result, metric),
                    "Seed numbers": _seeds(runs),
                    "Steps": rounded(runs[0]["steps"]),
                    "Solved after": _solved_after(runs) if STUDIES[name].timed else "",
                    "Minutes a seed": f"{minutes(name):.1f} ({cpu(runs[0])})",
                }
            )
    return f"{table(rows)}\n\nMeasured by `{REPRODUCE} {' '.join(names)}`."


def battles(*algos):
    """A row for each SMAX map."""
    rows = []
    for name in MAPS:
        names = [f"{algo}-{name}" for algo in algos]
        row = {"Map": f"`{name}`", "Steps": rounded(runs_of(names[0])[0]["settings"]["steps"])}
        for algo, study in zip(algos, names, strict=True):
            result = outcome(study)
            seeds = each_seed(result, "win_rate") or "one seed"
            row[f"`{algo}`"] = f"{result['win_rate']:.1%} ({seeds})"
        row["Minutes a seed"] = ", ".join(f"{minutes(study):.1f}" for study in names)
        row["Mava's MAPPO, from a plot"] = f"{MAVA[name]}%" if name in MAVA else ""
        row["MAT, by others"] = f"{MAT[name]}%" if name in MAT else ""
        rows.append(row)
    return f"{table(rows)}\n\n{measured(f'{REPRODUCE} ALGO-MAP', runs_of(names[0])[0])}"


def search():
    recorded = results("search")
    titles = {"poor": "poor", "searched": f"the best of {recorded['trials']} trials", "recipe": "the recipe's"}
    rows = [
        {
            "Settings": title,
            "Win rate on five fresh seeds": "{value:.1%} ({low:.1%} to {high:.1%})".format(**recorded["wins"][name]),
        }
        for name, title in titles.items()
    ]
    text = (
        f"This is MAPPO on `smax_3m` for {recorded['steps']:,} steps, with four ranges that reach the poor settings. "
        "Two are of the starts of schedules that fall to 0. "
        f"{recorded['pruned']} trials were pruned. After the first, a trial began to train in "
        "{median:.1f} seconds, and at most {most:.1f}.".format(**recorded["seconds_to_start"])
    )
    return f"{table(rows)}\n\n{text} {measured('python benchmarks/learning/search.py', recorded)}"


def metrics(names, *studies):
    """A row for each study, and a column for each of the metrics in `names`, which has commas between them."""
    rows = [
        {"Settings": f"`{STUDIES[study].command}`", "Seed numbers": _seeds(runs_of(study))}
        | {_heading(name): with_interval(outcome(study), name) for name in names.split(",")}
        for study in studies
    ]
    return f"{table(rows)}\n\n{measured(' '.join([REPRODUCE, *studies]), *(runs_of(each)[0] for each in studies))}"


def _heading(metric):
    return metric.replace("_", " ").capitalize()


def _seeds(runs):
    first, *rest = (seed for run in runs for seed in run["seeds"])
    return f"{first} to {rest[-1]}" if rest else str(first)


def _solved_after(runs):
    """Only where each seed had a command, and so a clock, of its own."""
    whens = [when for run in runs for when in run.get("solved", {"seeds": {}})["seeds"].values()]
    if len(whens) != len(runs) or len(runs) == 1 or not all(whens):
        return ""
    seconds = [when["seconds"] for when in whens]
    return f"{min(seconds):.0f} to {max(seconds):.0f} s"


def exploitability(study):
    (run,) = runs_of(study)
    rows = [
        {
            "Seed": seed,
            "Of the population": f"{each['exploitability']:.2f}",
            "Of an agent, on average": f"{np.mean([agent['exploitability'] for agent in each['agents'].values()]):.2f}",
        }
        for seed, each in run["population"].items()
    ]
    return f"{table(rows)}\n\nThis is `{STUDIES[study].command}`. {measured(f'{REPRODUCE} {study}', run)}"


def cross_play(study):
    recorded = results("cross_play")[study]
    row = {
        "Settings": f"`{STUDIES[study].command}`",
        "Self-play": f"{recorded['self_play']:z.1f}",
        "Cross-play": f"{recorded['mixed']:z.1f}",
        "Episodes a pair": recorded["episodes"],
    }
    return f"{table([row])}\n\nMeasured by `{REPRODUCE} {study}`, with each seed's best checkpoint."


def scripts():
    """CodeCraft's tasks for one player, without learning."""
    recorded = results("greedy")
    rows = [
        {"Task": f"`{task}`"} | {f"Return of `{name}`": with_interval(each[name], "return") for name in each}
        for task, each in recorded.items()
        if isinstance(each, dict)
    ]
    return f"{table(rows)}\n\n{measured('python benchmarks/learning/greedy.py', recorded)}"


def champion():
    recorded = results("champion")
    rows = [
        {"Policy": name, "Seed": str(each["seed"]), "Minutes of training": f"{each['seconds'] / 60:.0f}"}
        | {f"Against `{other}`": with_interval(result, "win_rate") for other, result in each["against"].items()}
        for name, each in zip(("`champion`", "its settings again"), recorded["policies"], strict=True)
    ]
    return f"{table(rows)}\n\n{measured('python benchmarks/learning/champion.py --also runs/second', recorded)}"


def arena_parts(*names):
    rows = []
    for name in names:
        (run,) = runs_of(name)
        result = outcome(name)
        rows.append(
            {
                "Settings": f"`{ARENA_PARTS[name]}`",
                "Mean win rate": f"{result['win_rate']:.0%}",
                "Each seed": each_seed(result, "win_rate"),
                "Seconds of training a seed": f"{run['train_seconds'] / len(run['seeds']):.0f}",
            }
        )
    command = f"{REPRODUCE} {' '.join(names)}"
    return f"{table(rows)}\n\nEach row adds its settings to `{SHORT_ARENA}`. {measured(command, run)}"


def league():
    recorded = results("league_study")
    ratings = recorded["round_robin"]["ratings"]
    rows = []
    for arm, title in {"mirror": "against itself", "league": "against itself and its past selves"}.items():
        elo = np.array([each["elo"] for name, each in ratings.items() if name.startswith(arm)])
        rows.append(
            {
                "Training": title,
                "Elo": _elo(elo.mean(), intervals.student(elo)),
                "Each seed": ", ".join(f"{each:+.0f}" for each in elo),
                "Minutes a seed": f"{recorded[arm]['seconds'] / 60 / len(elo):.1f}",
            }
        )
    return f"{table(rows)}\n\n{measured('python benchmarks/learning/league_study.py', recorded['mirror'])}"


def _elo(rating, bounds):
    return "{:+.0f} ({:+.0f} to {:+.0f})".format(rating, *bounds)


def two_step():
    recorded = results("two_step")
    rows = [
        {
            "`algo=`": f"`{algo}`",
            "Greedy return": " or ".join(f"{value:g}" for value in sorted(set(each["returns"]))),
            "Values of AA, AB, BA and BB": ", ".join(f"{value:z.2f}" for value in each["mean_values"][-1]),
            "Largest error": f"{max(each['errors']):.3f}",
        }
        for algo, each in recorded["learners"].items()
    ]
    return f"{table(rows)}\n\n{measured('python benchmarks/learning/two_step.py', recorded)}"


def units():
    rows = {}
    chance = {}
    for name, returns in results("units").items():
        algo, task, observations, rewards = re.match(
            r"(\w+) env.task=(\w+).* obs\w+=(\S+) rewards=(\S+)", name
        ).groups()
        cell = f"{np.mean(returns):.3g}"
        if algo == "random":
            chance[task] = cell
            continue
        row = rows.setdefault(algo, {"`algo=`": f"`{algo}`", "Environment": f"`{task}`", "Random play": chance[task]})
        row[f"Observations x {float(observations):,g}, rewards x {float(rewards):,g}"] = cell
    return f"{table(list(rows.values()))}\n\nMeasured by `python benchmarks/learning/units.py` (AMD EPYC)."


def memory_study(task):
    rows = []
    for method, each in results("memory_study")[task].items():
        last = {
            "lightkey": ("Thousands of episodes to reach -3", "passes", 0),
            "acrobot": ("Alice's distance", "distances", 3),
        }[task]
        digits = 2 if task == "lightkey" else 0
        columns = [(f"{int(mark):,}", returns, digits) for mark, returns in each["returns"].items()]
        columns.append((last[0], each[last[1]], last[2]))
        row = {"Method": method}
        for (heading, values, digits), theirs in zip(columns, REPORTED[task][method], strict=True):
            row[heading] = _plus_or_minus(values, digits) + f" ({theirs or 0:.{digits}f})" * (theirs is not None)
        rows.append(row)
    return f"{table(rows)}\n\n{measured(f'python benchmarks/learning/memory_study.py --tasks {task}', *each['runs'])}"


def _plus_or_minus(values, digits):
    if not values:
        return ""
    low, high = intervals.student(np.array(values))
    return f"{np.mean(values):.{digits}f} ± {(high - low) / 2:.{digits}f}"


def pairs():
    """Each refusal is a number, with its sentence below. Those that differ only in a name share one."""
    reasons = {}
    rows = {}
    recorded = results("pairs")
    for env in sorted({name.partition("/")[2] for name in recorded}):
        rows[env] = {"`env=`": f"`{env}`"}
        for column in COLUMNS:
            result = recorded[f"{column}/{env}"]
            if "refused" in result:
                sentence = result["refused"].replace(f"env={env}", "env=NAME")
                rows[env][column] = f"({reasons.setdefault(sentence, len(reasons) + 1)})"
            else:
                rows[env][column] = "**failed**" if "failed" in result else result["recipe"]
    notes = "\n".join(f"{number}. {sentence}" for sentence, number in reasons.items())
    return f"{table(list(rows.values()))}\n\n{notes}"

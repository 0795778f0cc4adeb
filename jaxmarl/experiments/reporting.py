"""The standard report on runs, suites and other libraries' results."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jaxmarl.api.objects import as_settings
from jaxmarl.base.console import say
from jaxmarl.base.errors import InputError
from jaxmarl.base.files import flattened, user_path
from jaxmarl.base.options import Name, OneOrMore, Real, Text, build, lower_case, options, unknown
from jaxmarl.config.algorithms import spelt_name
from jaxmarl.experiments import baselines, comparing, marl_eval, sources
from jaxmarl.experiments.results import Result
from jaxmarl.storage.writing import write_whole, writing_to
from jaxmarl.views import display
from jaxmarl.views.comparison import Comparison

EXPORT = "marl_eval.json"
MOST_NAMED = 20  # of the runs that have no result; the page names them all
Texts = Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]


@options
class Request:
    """The settings of the `report` command."""

    out: Text | None = None
    """The folder for the figures, the tables and the page. By default it is report/, or with `format=json` none."""
    baselines: Annotated[tuple[Name, ...], OneOrMore] = ()
    """The algorithms whose results from the library are added, on those of your tasks that they have."""
    tasks: Texts | None = None
    """The tasks to report on. By default they all are."""
    labels: Texts | None = None
    """A name for the algorithm of each folder or file, in place of its own; or before their own, if it has several."""
    metric: Name | None = None
    """The metric to compare. By default it is each task's win_rate, or else its score, or else its return."""
    normalize: bool = True
    """Whether each task's scores are scaled, from its lowest logged number to its highest. Rates never need it."""
    bounds: Annotated[Mapping[str, tuple[Real, Real]], BeforeValidator(lambda given: _by_task(given))] | None = None
    """The two values that count as 0 and 1, by task, as in `bounds.rware_tiny_2ag=[0,25]`."""
    unequal_budgets: bool = False
    """Whether algorithms may be compared though they trained for different numbers of steps."""
    format: Annotated[Literal["text", "json"], BeforeValidator(lower_case)] = "text"
    """Whether the results are printed as `text` or as `json`."""

    def __post_init__(self) -> None:
        if self.bounds and not self.normalize:
            raise ValueError("bounds are for normalising; leave them out, or add normalize=true")
        for task, (low, high) in (self.bounds or {}).items():
            if low >= high:
                raise ValueError(f"the bounds of {task} should be two numbers, the lower first")


def _by_task(given: Any) -> Any:
    """A task's name may have dots."""
    if not isinstance(given, Mapping):
        raise ValueError("give them by task, as in bounds.rware_tiny_2ag=[0,25]")
    return flattened(given)


def report(*paths: str | os.PathLike[str], verbose: bool = True, **settings: Any) -> dict[str, Any]:
    """Compare algorithms over tasks, and write figures, tables and a page, as `python -m jaxmarl.report` does.

    Args:
        *paths: runs, sweeps, suites, folders of those, and JSON files in marl-eval's format.
        verbose: print the tables and the notes.
        **settings: those of the command, such as `out`, `baselines`, `labels`, `metric` and `normalize`.

    Returns:
        What `format=json` prints: for each algorithm its `iqm`, `median`, `mean` and `optimality_gap`, each a `value`
        with a `low` and a `high`; and the same for its `improvement` on each other one, and for each of its `tasks`.
    """
    request = build(Request, as_settings(settings))
    places = [user_path(os.fspath(path)) for path in paths]
    out = user_path(request.out or "report") if request.out or request.format == "text" else None
    if out and (out / EXPORT).resolve() in map(Path.resolve, places):
        raise InputError(f"This report would overwrite {out / EXPORT}, which it reads. Give another out=.")
    results, notes = _gathered(places, request)
    for task in (request.bounds or {}).keys() - (tasks := {result.task for result in results}):
        raise unknown("task", task, tasks, "bounds.")
    comparison = comparing.compare(
        results, request.metric, request.normalize, request.bounds or {}, request.unequal_budgets
    )
    comparison = comparison._replace(notes=[*notes, *comparison.notes])
    if out:
        _write(comparison, results, out)
    if verbose:
        _show(comparison, request, out)
    return comparison.as_data()


def _gathered(places: Sequence[Path], request: Request) -> tuple[list[Result], list[str]]:
    if not (places or request.baselines):
        raise InputError("There is nothing to report on. Name folders or files, as in: python -m jaxmarl.report runs/a")
    if request.labels and len(request.labels) != len(places):
        raise InputError(f"labels should give one name for each of the {len(places)} folders and files.")
    results, notes = sources.read(places, request.labels)
    if places and not results:
        raise InputError(f"There are no results yet. {' '.join(notes[:3])} Let the runs finish.")
    own = {result.task for result in results}
    for name in dict.fromkeys(map(spelt_name, request.baselines)):
        every = baselines.read(name)
        if not (added := [result for result in every if result.task in own or not places]):
            tasks = ", ".join(dict.fromkeys(result.task for result in every))
            raise InputError(f"The baseline {name} has none of your tasks, but {tasks}. Train it in your suite.")
        results += added
    for task in set(request.tasks or ()) - (known := {result.task for result in results}):
        raise unknown("task", task, known)
    return [result for result in results if not request.tasks or result.task in request.tasks], notes


def _write(comparison: Comparison, results: Sequence[Result], out: Path) -> None:
    from jaxmarl.views import report_files  # here, since Matplotlib is slow to import

    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        write_whole(out / EXPORT, json.dumps(marl_eval.written(results)).encode())
    report_files.write(comparison, out)


def _show(comparison: Comparison, request: Request, out: Path | None) -> None:
    notes = list(comparison.notes)
    if len(notes) > MOST_NAMED and out:
        notes[MOST_NAMED:] = [f"The page has {len(notes) - MOST_NAMED} more such notes."]
    if request.format == "json":
        print(*notes, sep="\n", end="\n" * bool(notes), file=sys.stderr)
        say(json.dumps(comparison.as_data(), indent=2))
        return
    for name in ("tasks", "aggregates"):
        table = comparison.tables()[name]
        say(f"{table.caption}\n{display.table([table.heading, *table.rows])}\n")
    say("\n".join([*notes, f"The figures and tables are in {out}. To see them all, open {out}/index.html"]))

"""Draw the metrics of runs and sweeps, with a band over each run's seeds.

usage: python -m jaxmarl.plot FOLDER [FOLDER ...] [key=value ...]

  out=curves.png                         .png, .pdf or .svg
  metrics=[entropy,eval/*/win_rate]      names in metrics.jsonl, without seed/N/; by default an overview
  smooth=5                               a moving average over five points
  pool_seeds=true                        one line for runs that differ only in their seed
  csv=curves.csv                         also write the numbers that are drawn
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from jaxmarl.files import user_path
from jaxmarl.options import Count, InputError, OneOrMore, Text, build, options
from jaxmarl.runs.command_line import parse, run_command, say

__all__: list[str] = []


@options
class Request:
    out: Text = "curves.png"
    metrics: Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)] | None = None
    smooth: Count = 1
    pool_seeds: bool = False
    csv: Text | None = None

    def __post_init__(self) -> None:
        if not self.out.lower().endswith((".png", ".pdf", ".svg")):
            raise ValueError("out should end in .png, .pdf or .svg, and csv= writes the numbers")
        if self.csv and not self.csv.lower().endswith(".csv"):
            raise ValueError("csv should be a file name that ends in .csv")


def main(arguments: Sequence[str]) -> None:
    folders = [argument for argument in arguments if "=" not in argument or os.path.exists(argument)]
    settings = [argument for argument in arguments if argument not in folders]
    request = build(Request, parse(settings, text_keys=("out", "metrics", "csv")))
    if not folders:
        raise InputError("No run is given. Name one or more folders, as in: python -m jaxmarl.plot runs/a runs/b")
    # Imported here, so that --help does not wait for Matplotlib.
    from jaxmarl.views import curves, series

    runs = series.read_runs(list(map(Path, folders)), request.pool_seeds)
    names = series.metric_names(runs)
    if not names:
        raise InputError("These runs have logged nothing yet. Let them train for longer, or lower log.every.")
    asked = [name for each in request.metrics or () for name in each.split(",")]
    metrics = series.matching(asked, names) if asked else curves.overview(runs)
    curves.draw(runs, metrics, user_path(request.out), request.smooth)
    if request.csv:
        try:
            series.write_csv(user_path(request.csv), runs, metrics, request.smooth)
        except OSError as error:
            raise InputError(f"Cannot write {request.csv}: {error.strerror}. Choose another place.") from None
    say(f"Wrote {' and '.join(filter(None, (request.out, request.csv)))}")


if __name__ == "__main__":
    run_command(main, __doc__)

"""A live progress bar, which appears only in a terminal."""

import contextlib
import sys
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TextColumn

from jaxmarl.base.console import say


class Bar:
    """A context with a bar, its description and any more `columns`. A `silent` one shows nothing."""

    def __init__(self, total: int | None, silent: bool, *columns: ProgressColumn):
        self._silent = silent
        self._bar = Progress(
            BarColumn(bar_width=None),
            TextColumn("{task.description}", markup=False),
            *columns,
            console=Console(),
            disable=silent or not sys.stdout.isatty(),
            expand=True,
            speed_estimate_period=3600,
        )
        self._task = self._bar.add_task("", total=total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            with contextlib.suppress(OSError):  # the terminal has been closed
                self._bar.stop()

    def note(self, text: str) -> None:
        """A line that stays."""
        if not self._silent:
            say(text)

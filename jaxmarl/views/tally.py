"""The progress of many runs, as one bar in a terminal, and as a line for each anywhere else."""

from rich.progress import TimeRemainingColumn

from jaxmarl.views.bar import Bar


class Tally(Bar):
    """A context in which `total` runs take their turns. A `silent` one shows nothing."""

    def __init__(self, total: int, silent: bool = False):
        super().__init__(total, silent, TimeRemainingColumn())
        self._total = total
        self._done = 0

    def began(self, name: str) -> None:
        self._bar.update(self._task, description=f"{self._done + 1}/{self._total} {name}")

    def advanced(self, share: float) -> None:
        """`share` is how much of the present run is done."""
        self._bar.update(self._task, completed=self._done + share)

    def ended(self, line: str) -> None:
        self._done += 1
        self.advanced(0)
        self.note(f"{self._done}/{self._total} {line}")

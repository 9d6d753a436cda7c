"""Progress on standard error."""

import sys
from time import monotonic
from typing import Any, Self

LONG = 2.0
"""Seconds after which work counts as long."""


class Meter:
    """Counts `noun`s. If `wanted` is None, it shows only for long work that someone watches."""

    def __init__(self, wanted: bool | None, noun: str, total: int | None = None) -> None:
        self.wanted, self.noun, self.total = wanted, noun, total
        self._done, self._started = 0, monotonic()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        if self._bar is not None:
            self._bar.stop()

    def advance(self, count: int = 1) -> None:
        self._done += count
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self._done)
        elif self.wanted or (
            self.wanted is None and monotonic() - self._started > LONG and _watched()
        ):
            self._show()

    def _show(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

        # A notebook redraws a line as a terminal does; rich's own display there needs widgets.
        console = Console(stderr=True, force_jupyter=False, force_terminal=_watched() or None)
        of = "" if self.total is None else f" of {self.total:,}"
        self._bar = Progress(
            BarColumn(bar_width=24),
            f"{{task.completed:,}}{of} {self.noun}",
            TimeElapsedColumn() if self.total is None else TimeRemainingColumn(),
            console=console,
            refresh_per_second=4,
            transient=self.wanted is None,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar.add_task("", total=self.total, completed=self._done)
        self._bar.start()


def _watched() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel") or bool(
        sys.stderr and sys.stderr.isatty()
    )

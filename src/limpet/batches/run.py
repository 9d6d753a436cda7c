"""One batch from end to end: its inputs, workers, checkpoint, progress and results."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from limpet.batches.checkpoint import Checkpoint
from limpet.batches.identity import behaviour, identity
from limpet.batches.predictions import Predictions, predict
from limpet.batches.result import Batch, Failure
from limpet.batches.tasks import Explain, Method, Task
from limpet.batches.workers import Crew, Done, perform
from limpet.crowd import Crowd
from limpet.errors import InputError
from limpet.files import PathLike
from limpet.methods.surrogate import SurrogateMethod
from limpet.progress import Meter
from limpet.results import Cost, Result

UNFINISHED = Failure(error="The batch stopped before this input was explained.", cost=Cost())


@dataclass(frozen=True)
class Running:
    """How a batch runs. None of it changes a result."""

    n_jobs: int | None = 1
    checkpoint: PathLike | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.n_jobs, Integral | None) or self.n_jobs == 0:
            raise InputError(
                f"n_jobs cannot be {self.n_jobs!r}. Give a number of workers, or -1 for all."
            )


@dataclass
class Run:
    method: Any
    crowd: Crowd
    meter: Meter
    crew: Crew | None = None
    checkpoint: Checkpoint | None = None
    index: Any = None
    results: dict[int, Any] = field(default_factory=dict)
    """By row."""
    cost: Cost = Cost()

    def explain(self, rows: Iterable[int]) -> None:
        for task, result in self.perform([Explain(row, self.crowd[row]) for row in rows]):
            self.settle(task.row, result)

    def settle(self, row: int, result: Result) -> None:
        self.meter.advance(row not in self.results)
        self.results[row] = result

    def perform(self, tasks: Sequence[Task]) -> Iterator[Done]:
        """Each task and its result, from the checkpoint where it has one."""
        saved = self.checkpoint.results if self.checkpoint else {}
        left = [task for task in tasks if task.key not in saved]
        for task in tasks:
            if task.key in saved:
                yield task, self._count(self._revived(saved[task.key]))
        if self.crew and left:
            done = self.crew.perform(left)
        else:
            done = ((left[position], result) for position, result in perform(self.method, left))
        for task, result in done:
            if self.checkpoint and not isinstance(result, Failure):  # a failure is tried again
                self.checkpoint.add(task.key, result)
            yield task, self._count(result)

    def predictions(self) -> Predictions:
        """The model's outputs for all the inputs."""

        def count(rows: int) -> None:
            self.cost += Cost(rows, 1)

        return predict(self.method, self.crowd, np.arange(len(self.crowd)), on_rows=count)

    def batch(self) -> Batch[Any]:
        results = [self.results.get(row, UNFINISHED) for row in range(len(self.crowd))]
        return Batch(results, self.cost, self.index)

    def failure_note(self) -> str | None:
        failed = sorted(row for row, result in self.results.items() if isinstance(result, Failure))
        if not failed:
            return None
        return (
            f"{len(failed):,} of {len(self.results):,} inputs could not be explained. "
            f"The first, at position {failed[0]}: {self.results[failed[0]].error}"
        )

    def _count(self, result: Result) -> Result:
        self.cost += result.cost
        return result

    def _revived(self, result: Any) -> Result:
        """With the user's function, which a file cannot hold."""
        if isinstance(self.method, SurrogateMethod) and self.method.recipe.transform:
            return replace(result, transform=self.method.recipe.transform)
        return result


@contextmanager
def running(
    method: Method, xs: Any, how: Running, purpose: str, most: int | None = None
) -> Iterator[Run]:
    """A run over `xs`, of which `most` are explained. If an exception ends it, Ctrl-C among them,
    the exception carries what was finished."""
    crowd = method.bench.domain.crowd(xs)
    if purpose != "each":
        crowd.confirm_comparable()
    index = xs.index if isinstance(xs, pd.DataFrame | pd.Series) and len(xs) == len(crowd) else None
    with ExitStack() as stack:
        meter = Meter(how.progress, "explained", min(len(crowd), most or len(crowd)))
        run = Run(method, crowd, stack.enter_context(meter), index=index)
        if how.checkpoint is not None:
            ours = identity(method, crowd, purpose)
            run.checkpoint = Checkpoint(how.checkpoint, ours, partial(behaviour, method, crowd))
        if how.n_jobs != 1:
            run.crew = stack.enter_context(Crew(method, how.n_jobs, crowd.per_task))
        try:
            yield run
        except BaseException as stop:
            if run.results:
                stop.results = run.batch()  # type: ignore[attr-defined]
                stop.add_note(_rescue(len(run.results), how))
            raise
    if note := run.failure_note():
        warnings.warn(note, stacklevel=5)


def _rescue(finished: int, how: Running) -> str:
    if how.checkpoint is not None:
        return f"Run the same call again to resume from the checkpoint {how.checkpoint}."
    return (
        f"The {finished:,} finished explanations are in this exception's `results`; at a prompt, "
        "in sys.last_value.results. With checkpoint=, a batch can resume."
    )


def explain_each(method: Method, xs: Any, how: Running) -> Batch[Any]:
    with running(method, xs, how, "each") as run:
        run.explain(range(len(run.crowd)))
    return run.batch()

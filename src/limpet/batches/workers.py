"""Runs tasks here, or through joblib on whichever backend is active."""

import math
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import cloudpickle
import numpy as np

from limpet.batches.result import Failure
from limpet.batches.tasks import Method, Task, source_of
from limpet.errors import InputError
from limpet.model.scheduler import Scheduler
from limpet.results import Result

Done = tuple[Task, Result]

MOST_STALLS = 2
"""Times that workers may be lost with nothing finished, before the tasks are suspected."""
MOST_FATAL_TASKS = 3
"""If this many tasks in a row lose their worker, the fault is not theirs."""


def perform(method: Method, tasks: Sequence[Task]) -> Iterator[tuple[int, Result]]:
    """Each task's position and result, as it finishes."""
    for position, outcome in method.bench.scheduler.run(task.job(method) for task in tasks):
        yield position, Failure.of(outcome) if isinstance(outcome, Exception) else outcome


class Crew:
    """joblib's workers. Each gets the model and data once, and keeps them for later tasks."""

    def __init__(self, method: Method, n_jobs: int | None, per_task: int) -> None:
        from joblib import Parallel, effective_n_jobs
        from joblib.parallel import get_active_backend

        self.method, self.per_task, self.size = method, per_task, effective_n_jobs(n_jobs)
        backend = get_active_backend()[0]
        self._shares_memory = getattr(backend, "supports_sharedmem", False)
        self._streams = backend.supports_return_generator
        answers = "generator_unordered" if self._streams else "list"
        self._parallel = Parallel(n_jobs, return_as=answers, batch_size=1)
        self._token, self._exit = uuid.uuid4().hex, ExitStack()
        self._parcel: bytes | _Post | None = None
        self._delivered = False

    def __enter__(self) -> Self:
        self._exit.enter_context(self._parallel)
        self._exit.callback(_POSTS.pop, self._token, None)
        return self

    def __exit__(self, *exception: Any) -> None:
        self._exit.__exit__(*exception)

    def perform(self, tasks: Sequence[Task]) -> Iterator[Done]:
        """Each task and its result. The tasks of a worker that is lost go to another."""
        if self._parcel is None:
            self._pack(tasks[0])
        count = min(len(tasks), self.size * math.ceil(len(tasks) / self.size / self.per_task))
        ends = np.linspace(0, len(tasks), count + 1).round().astype(int).tolist()
        waiting = {start: tasks[start:end] for start, end in pairwise(ends)}
        stalls = 0
        while waiting:
            before = len(waiting)
            try:
                yield from self._round(waiting)
            except Exception:  # each backend has its own for a lost worker
                stalls = stalls + 1 if len(waiting) == before else 0
            if stalls == MOST_STALLS:
                yield from self._one_by_one(waiting.pop(min(waiting)))
                stalls = 0

    def _pack(self, task: Task) -> None:
        with suppress(Exception):  # what the generator learns from the data is learned here, once
            source_of(self.method, self.method.bench.domain.read(task.x))
        if self._shares_memory:
            self._parcel = _Post(self.method)
            return
        try:
            self._parcel = cloudpickle.dumps(self.method)
        except Exception as error:
            raise InputError(
                f"The model cannot be sent to another process: {error}. Leave out n_jobs, or use "
                'threads: with joblib.parallel_config(backend="threading").'
            ) from error

    def _round(self, waiting: dict[int, Sequence[Task]]) -> Iterator[Done]:
        """Run chunks of tasks, and take each out of `waiting` once it is done."""
        from joblib import delayed

        # A backend that answers only at the end gets little at a time, so that little can be lost.
        names = list(waiting)[: None if self._streams else 4 * self.size]
        carriers = names if self._shares_memory else names[: 0 if self._delivered else self.size]
        parcels = dict.fromkeys(carriers, self._parcel)
        # All goes as bytes. joblib would put other arguments in a Dask worker's memory, and
        # wait for ever if that worker died.
        calls = (
            delayed(_work)(self._token, parcels.get(name), name, cloudpickle.dumps(waiting[name]))
            for name in names
        )
        self._delivered, everyone_has_it = False, True
        for name, results in self._parallel(calls):
            if results is None:
                everyone_has_it = False
            else:
                yield from zip(waiting.pop(name), results)
        self._delivered = everyone_has_it

    def _one_by_one(self, tasks: Sequence[Task]) -> Iterator[Done]:
        """Find the task that brings its worker down, and spare the rest."""
        fatal = 0
        for task in tasks:
            waiting: dict[int, Sequence[Task]] = {0: [task]}
            try:
                while waiting:
                    yield from self._round(waiting)
                fatal = 0
            except Exception as error:
                if (fatal := fatal + 1) == MOST_FATAL_TASKS:
                    raise
                yield task, Failure.of(error)


class _Post:
    """A worker's copy of the model and data. Its threads take turns, except inside the model."""

    def __init__(self, method: Method) -> None:
        self._turn, bench = threading.Lock(), method.bench
        model = bench.scheduler.model
        model = replace(model, methods={name: self._aside(f) for name, f in model.methods.items()})
        scheduler = Scheduler(model, bench.scheduler.batch_size)
        self._method = replace(method, bench=replace(bench, scheduler=scheduler))

    def perform(self, tasks: Sequence[Task]) -> list[Result]:
        with self._turn:
            results = dict(perform(self._method, tasks))
        return [results[position] for position in range(len(tasks))]

    def _aside(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def call(batch: Any) -> Any:
            self._turn.release()
            try:
                return function(batch)
            finally:
                self._turn.acquire()

        return call


_POSTS: dict[str, _Post] = {}
_UNPACKING = threading.Lock()


def _work(token: str, parcel: Any, name: int, tasks: bytes) -> tuple[int, list[Result] | None]:
    """In a worker. None asks for the tasks again, with the model and data."""
    with _UNPACKING:
        if token not in _POSTS and isinstance(parcel, bytes):
            _POSTS.clear()  # a worker outlives a batch, and is not told when one ends
            _POSTS[token] = _Post(pickle.loads(parcel))
        post = parcel if isinstance(parcel, _Post) else _POSTS.get(token)
    return name, None if post is None else post.perform(pickle.loads(tasks))

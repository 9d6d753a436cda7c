"""The one place that calls the model. It runs many algorithms and joins their requests."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Generic, get_args

import numpy as np

from limpet.errors import InputError
from limpet.model.adapters import Model
from limpet.model.estimators import Method
from limpet.model.outputs import Outputs, as_array, concatenate
from limpet.model.requests import Allowance, Asking, Exhausted, Need, Request, T
from limpet.results import Cost

MOST_RUNNING = 64
MOST_WAITING_BYTES = 32 * 2**20
FIRST_TIMED_CALL = 16
ONE_AT_A_TIME = (
    "The model is given a batch of inputs. If it takes one at a time, wrap it: "
    "lambda batch: [model(x) for x in batch]."
)
DRAWN = (
    "The model was given inputs drawn around the one explained, so the cause can be a value from "
    "elsewhere in the data, or a new mix of values."
)


@dataclass(frozen=True)
class Job(Generic[T]):
    """One explanation to make, and its limits."""

    start: Callable[[Allowance], Asking[T]]
    budget: int
    timeout: float | None = None


@dataclass
class _Piece:
    """One request to one method of the model, and the answers so far."""

    run: "_Run"
    request: Request
    method: Method
    answers: list[np.ndarray] = field(default_factory=list)
    done: int = 0

    @property
    def left(self) -> int:
        return len(self.request.samples) - self.done


@dataclass
class _Run:
    index: int
    allowance: Allowance
    asking: Asking[Any]
    pieces: list[list[_Piece]] = field(default_factory=list)
    outcome: Any = None
    finished: bool = False
    answered: bool = False

    @property
    def late(self) -> bool:
        # The first call is always made: no result exists without the prediction for x.
        return self.answered and self.allowance.seconds <= 0

    def finish(self, outcome: Any) -> None:
        self.outcome, self.finished = outcome, True


class Scheduler:
    """Owns batch sizes, budgets, time-outs and the cache of shared requests."""

    def __init__(self, model: Model, batch_size: int | None = None) -> None:
        self.model = model
        self.batch_size = batch_size
        self._shared: dict[tuple[Hashable, Method], np.ndarray] = {}
        self._rows_per_second = 0.0

    def run_one(self, job: Job[T], on_rows: Callable[[int], None] | None = None) -> T:
        ((_, outcome),) = self.run([job], on_rows)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def run(
        self, jobs: Iterable[Job[T]], on_rows: Callable[[int], None] | None = None
    ) -> Iterator[tuple[int, T | Exception]]:
        """Each job's position and its result or error, as it finishes."""
        waiting = enumerate(jobs)
        running: list[_Run] = []
        while True:
            while _has_room(running) and (entry := next(waiting, None)):
                running.append(self._start(*entry))
            if not running:
                return
            self._serve([run for run in running if not run.finished], on_rows)
            for run in running:
                if not run.finished:
                    self._resume(run)
                if run.finished:
                    yield run.index, run.outcome
            running = [run for run in running if not run.finished]

    def _start(self, index: int, job: Job[Any]) -> _Run:
        passes = {need: len(self.model.methods_for(need)) for need in get_args(Need)}
        allowance = Allowance(job.budget, np.inf if job.timeout is None else job.timeout, passes)

        def asking() -> Asking[Any]:  # so that an error in setting up is the job's own too
            return (yield from job.start(allowance))

        run = _Run(index, allowance, asking())
        self._resume(run)
        return run

    def _resume(self, run: _Run) -> None:
        """Hand an algorithm its answers, and take its next requests."""
        started = perf_counter()
        try:
            if any(piece.left for pieces in run.pieces for piece in pieces):
                requests = run.asking.throw(Exhausted(self._read(run.pieces[0])))
            else:
                answers: Any = [self._read(pieces) for pieces in run.pieces] or None
                requests = run.asking.send(answers)
            while not self._accept(run, requests):
                requests = run.asking.throw(Exhausted())
        except StopIteration as stop:
            run.finish(stop.value)
        except Exception as error:
            run.finish(error)
        run.allowance.seconds -= perf_counter() - started

    def _accept(self, run: _Run, requests: list[Request]) -> bool:
        # Cached answers are charged too, so that no result depends on what ran before it.
        rows = sum(len(r.samples) * run.allowance.passes[r.need] for r in requests)
        if rows > run.allowance.rows or run.late:
            return False
        run.allowance.rows -= rows
        run.pieces = [
            [_Piece(run, request, method) for method in self.model.methods_for(request.need)]
            for request in requests
        ]
        return True

    def _read(self, pieces: list[_Piece]) -> Outputs | None:
        done = min(piece.done for piece in pieces)
        if not done:
            return None
        return self.model.read({p.method: concatenate(p.answers)[:done] for p in pieces})

    def _serve(self, runs: list[_Run], on_rows: Callable[[int], None] | None) -> None:
        queues: dict[Hashable, deque[_Piece]] = defaultdict(deque)
        sharing: dict[tuple[Hashable, Method], list[_Piece]] = defaultdict(list)
        for piece in (piece for run in runs for pieces in run.pieces for piece in pieces):
            if piece.request.shared is None:
                queues[piece.request.source.kin, piece.method].append(piece)
            else:
                sharing[piece.request.shared, piece.method].append(piece)
        for key, pieces in sharing.items():
            for piece in pieces:
                if key in self._shared:
                    piece.answers, piece.done = [self._shared[key]], len(piece.request.samples)
                    continue
                self._drain(deque([piece]), on_rows)
                if not piece.left:
                    self._shared[key] = concatenate(piece.answers)
        for queue in queues.values():
            self._drain(queue, on_rows)

    def _drain(self, queue: deque[_Piece], on_rows: Callable[[int], None] | None) -> None:
        while queue:
            parts, room = [], self._call_size(queue[0])
            for piece in queue:
                if room and not (piece.run.finished or piece.run.late):
                    parts.append((piece, min(piece.left, room)))
                    room -= parts[-1][1]
            if parts:
                self._call(parts)
                if on_rows:
                    on_rows(sum(count for _, count in parts))
            queue = deque(p for p in queue if p.left and not (p.run.finished or p.run.late))

    def _call_size(self, piece: _Piece) -> int:
        size = self.batch_size or piece.request.source.batch_size
        seconds = piece.run.allowance.seconds
        if seconds == np.inf:
            return size
        # A call cannot be interrupted, so send no more than the time left is likely to cover.
        return min(size, max(FIRST_TIMED_CALL, int(self._rows_per_second * seconds)))

    def _call(self, parts: list[tuple[_Piece, int]]) -> None:
        first, total = parts[0][0], sum(count for _, count in parts)
        by_run: dict[int, list[tuple[_Piece, int]]] = defaultdict(list)
        for piece, count in parts:
            by_run[piece.run.index].append((piece, count))
        started, failure = perf_counter(), None
        try:
            batch = first.request.source.join(
                [(p.request.source, p.request.samples[p.done : p.done + n]) for p, n in parts]
            )
            answers = as_array(self.model.methods[first.method](batch), total)
        except Exception as error:
            failure = error
        seconds = perf_counter() - started
        for own in by_run.values():
            _charge(own[0][0].run, sum(count for _, count in own), seconds / total)
        if failure is None:
            self._rows_per_second = max(self._rows_per_second, total / max(seconds, 1e-9))
            for piece, count in parts:
                piece.answers.append(answers[:count])
                piece.done, piece.run.answered, answers = piece.done + count, True, answers[count:]
        elif len(by_run) == 1:
            if isinstance(failure, TypeError | AttributeError) and not first.run.answered:
                failure.add_note(ONE_AT_A_TIME)
            elif total > 1 and not isinstance(failure, InputError):
                failure.add_note(DRAWN)
            first.run.finish(failure)
        else:  # find the guilty explanation, and spare the rest
            for own in by_run.values():
                self._call(own)


def _charge(run: _Run, rows: int, seconds_per_row: float) -> None:
    run.allowance.cost += Cost(rows, 1)
    run.allowance.seconds -= rows * seconds_per_row


def _has_room(running: list[_Run]) -> bool:
    if len(running) >= MOST_RUNNING:
        return False
    requests = [pieces[0].request for run in running for pieces in run.pieces]
    held = sum(r.samples.nbytes + r.source.held_bytes for r in requests if r.shared is None)
    return held < MOST_WAITING_BYTES

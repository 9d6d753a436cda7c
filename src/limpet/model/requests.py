"""How an algorithm gets predictions without calling the model.

An algorithm is a Python generator: `outputs = yield from ask(source, samples)`. The scheduler
answers, or throws `Exhausted` into it.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal, TypeVar

import numpy as np

from limpet.model.outputs import Outputs
from limpet.results import Cost
from limpet.schema import Record, Schema

Samples = np.ndarray
"""Inputs in compact form: a 2-D array, one row each. Only their `Source` knows what they mean."""

Need = Literal["decisions", "scores", "both"]
"""An estimator has one method for its decisions and one for its scores, so "both" costs double."""


class Source(ABC):
    """Turns compact samples into the model's inputs."""

    schema: Schema
    instance: Samples
    """The input being explained, as one sample."""
    batch_size: int = 256
    """Most inputs in a call, unless the user says otherwise."""
    kin: Hashable = None
    """Sources of the same kin can share a call."""
    held_bytes: int = 0
    """The memory that it takes up, where that should limit how many explanations run at once."""

    @abstractmethod
    def inputs(self, samples: Samples) -> Any:
        """A new batch in the user's type, which the model may overwrite."""

    def records(self, samples: Samples) -> tuple[Record, ...]:
        """The same inputs as JSON data, for a result to keep."""
        return tuple(self.inputs(samples))

    def join(self, parts: Sequence[tuple["Source", Samples]]) -> Any:
        """One batch from the samples of several sources of this kin."""
        batches = [source.inputs(samples) for source, samples in parts]
        if len(batches) == 1:
            return batches[0]
        if isinstance(batches[0], np.ndarray):
            return np.concatenate(batches)
        return list(chain.from_iterable(batches))


@dataclass(frozen=True)
class Request:
    source: Source
    samples: Samples
    need: Need = "decisions"
    shared: Hashable = None
    """A name for samples that many explanations ask about; the model sees them once.
    Never for draws that a claim rests on."""


T = TypeVar("T")
Asking = Generator[list[Request], list[Outputs], T]


class Exhausted(Exception):
    """The budget or the time has run out. The algorithm returns what it has."""

    def __init__(self, outputs: Outputs | None = None) -> None:
        super().__init__("out of budget")
        self.outputs = outputs
        """The answers to the first samples of the request, if time ran out part way."""


@dataclass
class Allowance:
    """What one explanation may still spend, and what it has spent. The scheduler keeps it."""

    rows: int
    seconds: float = np.inf
    passes: dict[Need, int] = field(default_factory=dict)
    """Rows charged for one sample, by need."""
    cost: Cost = field(default_factory=Cost)

    def samples(self, need: Need = "decisions") -> int:
        """How many more samples can be asked about."""
        return self.rows // self.passes.get(need, 1)


def ask(
    source: Source, samples: Samples, need: Need = "decisions", shared: Hashable = None
) -> Asking[Outputs]:
    """The model's outputs for one or more samples."""
    (outputs,) = yield [Request(source, samples, need, shared)]
    return outputs


def together(*askings: Asking[Any]) -> Asking[list[Any]]:
    """Run several algorithms side by side, so that their requests share calls."""
    results: list[Any] = [None] * len(askings)
    answers: dict[int, Any] = dict.fromkeys(range(len(askings)))
    while True:
        waiting = {}
        for index, answer in answers.items():
            try:
                waiting[index] = askings[index].send(answer)
            except StopIteration as stop:
                results[index] = stop.value
        if not waiting:
            return results
        outputs = iter((yield list(chain.from_iterable(waiting.values()))))
        answers = {index: list(islice(outputs, len(asked))) for index, asked in waiting.items()}

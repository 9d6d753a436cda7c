"""The summary that a user gets."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from limpet.anchors.result import Anchor
from limpet.errors import InputError
from limpet.model.outputs import objects
from limpet.model.targets import Between
from limpet.results import Result
from limpet.surrogates.result import Surrogate
from limpet.values import Value


@dataclass(frozen=True)
class Conflict(Value):
    """Two rules, by their place in `anchors`, that disagree on this many of the inputs."""

    first: int
    second: int
    count: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Summary(Result):
    """The explanations that cover most, in the order picked. Shares are of all the inputs."""

    method: Literal["anchor", "surrogate"]
    anchors: tuple[Anchor, ...] = ()
    surrogates: tuple[Surrogate, ...] = ()
    positions: tuple[int, ...]
    """The input that each was made for."""
    coverage_curve: tuple[float, ...]
    """`coverage` as each one joins."""
    k: int
    """How many were asked for."""
    inputs: int
    candidates: int
    """How many of the inputs were explained, to pick from."""
    precision: float | None = None
    """Where a rule applies, the share of inputs on which `predict` agrees with the model."""
    overlap: float = 0.0
    """The share that more than one rule covers."""
    overlaps: tuple[tuple[float, ...], ...] = ()
    """The share that each pair of rules covers; on the diagonal, each rule's own."""
    conflicts_seen: tuple[Conflict, ...] = ()

    def __post_init__(self) -> None:
        if not len(self.picked) == len(self.positions) == len(self.coverage_curve):
            raise InputError("its figures do not match its explanations")

    @property
    def picked(self) -> tuple[Any, ...]:
        return self.anchors or self.surrogates

    @property
    def coverage(self) -> float:
        """The share of inputs that some rule covers. For surrogates, the share of all the
        candidates' feature importance that the picked ones show."""
        return self.coverage_curve[-1] if self.coverage_curve else 0.0

    def applies(self, xs: Any) -> np.ndarray:
        """(inputs, rules): which rules each of `xs` meets."""
        if not self.anchors:
            raise InputError(
                "This summary has no rules to apply. "
                + (
                    'A surrogate does not say where it holds: use method="anchor".'
                    if self.method == "surrogate"
                    else "None was certified and held: ask for less precision, or raise the budget."
                )
            )
        return np.column_stack([anchor.applies(xs) for anchor in self.anchors])

    def predict(self, xs: Any) -> np.ndarray:
        """The first applying rule's prediction; None where none applies, or rules disagree."""
        applies = self.applies(xs)
        decided = applies.any(axis=1) & ~in_conflict(self.anchors, applies)
        predictions = objects([*(anchor.prediction for anchor in self.anchors), None])
        return np.asarray(predictions[np.where(decided, applies.argmax(axis=1), -1)])

    def conflicts(self, xs: Any) -> pd.DataFrame:
        """One line for each of `xs` that meets rules which disagree: its `position`, the `rules`
        by their place in `anchors`, their `predictions`, and `advice`."""
        applies = self.applies(xs)
        rows = np.flatnonzero(in_conflict(self.anchors, applies))
        rules = [tuple(np.flatnonzero(applies[row]).tolist()) for row in rows]
        predictions = [tuple(self.anchors[rule].prediction for rule in met) for met in rules]
        columns = {"position": rows, "rules": rules, "predictions": predictions}
        return pd.DataFrame(columns).assign(advice=self.advice())

    def advice(self) -> str:
        """What to do about rules that disagree."""
        higher = 1 - self.anchors[0].settings.slack / 5
        return f"Ask for a higher precision, such as {higher:.10g}."

    def lines(self) -> list[str]:
        from limpet.summaries.wording import lines

        return lines(self)


def rivals(anchors: tuple[Anchor, ...]) -> list[tuple[int, int]]:
    """The pairs of rules whose conclusions cannot both hold."""
    pairs = combinations(enumerate(anchor.target for anchor in anchors), 2)
    return [(i, j) for (i, a), (j, b) in pairs if a != b and not _ranges_meet(a, b)]


def in_conflict(anchors: tuple[Anchor, ...], applies: np.ndarray) -> np.ndarray:
    clash = np.zeros(len(applies), dtype=bool)
    for first, second in rivals(anchors):
        clash |= applies[:, first] & applies[:, second]
    return clash


def _ranges_meet(a: Any, b: Any) -> bool:
    if hasattr(a, "target") and hasattr(b, "target"):  # on one part of the output
        return _ranges_meet(a.target, b.target)
    if not (isinstance(a, Between) and isinstance(b, Between)):
        return False
    low = max((end for end in (a.low, b.low) if end is not None), default=-math.inf)
    return all(low <= end for end in (a.high, b.high) if end is not None)

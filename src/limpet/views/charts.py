"""What the charts show, whether a page or matplotlib draws them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from limpet.anchors.result import Anchor
from limpet.anchors.wording import percent
from limpet.surrogates import wording
from limpet.surrogates.linear import LinearFit
from limpet.surrogates.result import Surrogate
from limpet.surrogates.tree import TreeFit, TreeNode

MOST_CONDITIONS = 20
Tone = Literal["up", "down", "unsigned"]


@dataclass(frozen=True)
class Stage:
    """The rule as far as one of its conditions."""

    joiner: str
    text: str
    precision: float | None
    coverage: float
    rough: bool

    @property
    def measured(self) -> str:
        return "–" if self.precision is None else "≈ " * self.rough + percent(self.precision)


def stages(anchor: Anchor) -> list[Stage]:
    """The last one is the whole rule, however many conditions are left out."""
    shown = anchor.steps
    if len(shown) > MOST_CONDITIONS:
        shown = shown[: MOST_CONDITIONS - 1]
    rows = [(anchor.schema.describe(s.condition), s.precision, s.coverage) for s in shown]
    if hidden := len(anchor.steps) - len(shown):
        rows.append((f"{hidden:,} more conditions, not shown", anchor.precision, anchor.coverage))
    if not rows:
        return [Stage("", "No condition", anchor.precision, anchor.coverage, rough=False)]
    return [Stage("AND" if i else "IF", *row, i + 1 < len(rows)) for i, row in enumerate(rows)]


@dataclass(frozen=True)
class Bar:
    term: int
    caption: str
    weight: float
    error: float
    """0 where there is none to show."""
    tone: Tone

    @property
    def figure(self) -> str:
        return wording.figure(self.weight, sign="" if self.tone == "unsigned" else "+")


@dataclass(frozen=True)
class Bars:
    """The largest weights of a surrogate."""

    shown: list[Bar]
    left_out: int

    @classmethod
    def of(cls, surrogate: Surrogate, most: int = wording.MOST_SHOWN) -> "Bars":
        terms = wording.ranked(surrogate)
        shown = [_bar(surrogate, term) for term in terms[:most]]
        return cls(shown, len(terms) - len(shown))

    def limits(self) -> tuple[float, float]:
        """The ends of the axis. A huge error runs off it, or no bar would be seen."""
        most = 2 * max((abs(bar.weight) for bar in self.shown), default=0.5)
        ends = [bar.weight + side * bar.error for bar in self.shown for side in (-1, 1)]
        return max(-most, min([0, *ends])), min(most, max([0, *ends] if ends else [1]))

    def span(self, one: float, other: float) -> tuple[float, float]:
        """Where a stretch of the axis starts and how long it is, as shares of the whole."""
        start, end = np.interp(sorted((one, other)), self.limits(), (0, 1))
        return start, end - start


def _bar(surrogate: Surrogate, term: int) -> Bar:
    fit, weight = surrogate.fit, surrogate.fit.weights[term]
    error = fit.errors[term] if isinstance(fit, LinearFit) else 0.0
    error = error if wording.NEGLIGIBLE * abs(weight) < error < math.inf else 0.0
    return Bar(term, surrogate.caption(term), weight, error, tone(surrogate, term))


def tone(surrogate: Surrogate, term: int) -> Tone:
    """Whether a term raises the score or lowers it. An importance does not tell."""
    fit = surrogate.fit
    if not isinstance(fit, LinearFit) and min(fit.weights) >= 0:
        return "unsigned"
    return "up" if fit.weights[term] > 0 else "down"


@dataclass(frozen=True)
class Branch:
    """A node of a surrogate's tree, with the condition that leads to it."""

    text: str
    value: float
    share: float
    own: bool
    """Whether the instance passes here."""
    children: tuple["Branch", ...]

    @property
    def depth(self) -> int:
        return max((1 + child.depth for child in self.children), default=0)

    def leaves(self) -> Iterator["Branch"]:
        for child in self.children:
            yield from child.leaves()
        if not self.children:
            yield self


def tree(surrogate: Surrogate) -> Branch | None:
    """The local model's tree, if it is one that has a split."""
    fit = surrogate.fit
    if not isinstance(fit, TreeFit) or fit.root.term is None:
        return None

    def grow(node: TreeNode, text: str, own: bool) -> Branch:
        children = []
        if (term := node.term) is not None:
            for child, (low, high) in zip(node.children, [(-np.inf, node.cut), (node.cut, np.inf)]):
                condition = wording.condition(surrogate, term, low, high)
                children.append(grow(child, condition, own and low < fit.origin[term] <= high))
        return Branch(text, node.value, node.share, own, tuple(children))

    return grow(fit.root, "All neighbours", True)

"""A rule as the planned search handles it."""

import math
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from limpet.anchors.space import Space
from limpet.schema import Condition, Rule


def worth(coverage: np.ndarray, apart: np.ndarray, length: np.ndarray, forces: bool) -> np.ndarray:
    """Log coverage, less a price on each condition, since people have to read it.

    Where hardly a row is covered, the coverage that the conditions would have if they were
    independent (`apart`) still tells rules apart. Those who choose rules on realistic rows do
    so to get short ones, so there a condition costs more.
    """
    price = 0.14 if forces else 0.45
    return np.asarray(np.log(coverage + 0.03 * apart + 1e-300) - price * length)


@dataclass(frozen=True)
class Part:
    unit: int
    condition: Condition
    allowed: np.ndarray = field(compare=False)
    share: float
    """Of free draws, how many meet the condition."""
    missed: float = 0.0
    """The risk that the guide expects of the plan without it."""

    @classmethod
    def allowing(cls, space: Space, unit: int, allowed: np.ndarray, missed: float = 0.0) -> "Part":
        share = float(space.levels.mass[unit] @ allowed) + 1e-6
        return cls(int(unit), space.condition(int(unit), allowed), allowed, share, float(missed))

    def widened(self, space: Space, levels: int) -> "Part":
        """With this many more bins on each side, if the unit has bins."""
        allowed, ordered = self.allowed.copy(), space.levels.ordered[self.unit]
        if len(run := np.flatnonzero(allowed[:ordered])):
            allowed[max(run[0] - levels, 0) : min(run[-1] + levels + 1, ordered)] = True
        return Part.allowing(space, self.unit, allowed)


@dataclass(frozen=True)
class Plan:
    parts: tuple[Part, ...]
    """Weightiest first."""
    risk: float | None = None
    """The share of draws that the guide expects to fail, if it was asked."""

    @cached_property
    def rule(self) -> Rule:
        return tuple(part.condition for part in self.parts)

    @property
    def apart(self) -> float:
        return math.prod(part.share for part in self.parts)

    def without(self, units: Container[int]) -> "Plan":
        return Plan(tuple(part for part in self.parts if part.unit not in units))


def distinct(plans: Iterable[Plan]) -> list[Plan]:
    """The first plan for each rule."""
    first: dict[frozenset[Condition], Plan] = {}
    for plan in plans:
        first.setdefault(frozenset(plan.rule), plan)
    return list(first.values())

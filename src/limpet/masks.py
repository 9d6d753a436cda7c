"""What text and images share: units that are either kept or changed.

A sample has one integer for each unit: 0 where it is the instance's own, and otherwise the
domain's code for what takes its place.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from limpet.anchors.space import Levels, Space
from limpet.model.requests import Samples
from limpet.schema import Condition, Rule

KEPT = 0


class MaskSpace(Space):
    """Each unit outside the rule is changed with probability one half."""

    independent = True

    def __init__(self, units: int) -> None:
        self.instance = np.zeros((1, units), dtype=np.int32)
        zeros = np.zeros(units, dtype=int)
        self.levels = Levels(np.full((units, 2), 0.5), ordered=zeros, own=zeros)

    @abstractmethod
    def unit_of(self, condition: Condition) -> int:
        """The unit that a condition keeps, or an error if the instance has no such unit."""

    def replacements(self, count: int, rng: np.random.Generator) -> Samples:
        """For every unit of `count` samples, the code that it gets if it is changed."""
        return np.ones((count, self.instance.shape[1]), dtype=np.int32)

    def sample(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        changed = rng.random((count, self.instance.shape[1]), dtype=np.float32) < 0.5
        changed[:, self._units(rule)] = False
        return np.where(changed, self.replacements(count, rng), np.int32(KEPT))

    def classify(self, samples: Samples) -> np.ndarray:
        return (samples != KEPT).astype(np.int8)

    def arrange(self, conditions: Sequence[Condition]) -> Rule:
        return tuple(sorted(set(conditions), key=self.unit_of))

    def holds(self, rule: Rule, samples: Samples) -> np.ndarray:
        return np.asarray((samples[:, self._units(rule)] == KEPT).all(axis=1))

    def coverage(self, rule: Rule) -> float:
        return float(0.5 ** len(rule))

    def _units(self, rule: Rule) -> list[int]:
        return [self.unit_of(condition) for condition in rule]

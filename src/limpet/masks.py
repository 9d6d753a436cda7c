"""What text and images share: units that are either kept or changed.

A sample has one integer for each unit: 0 where it is the instance's own, and otherwise the
domain's code for what takes its place.
"""

from abc import abstractmethod
from collections.abc import Hashable, Sequence

import numpy as np

from limpet.anchors.space import Levels, Space
from limpet.errors import InputError
from limpet.model.requests import Samples, Source
from limpet.schema import Condition, Rule
from limpet.surrogates.neighbourhood import Neighbourhood

KEPT = 0
MOST_PAIRED_UNITS = 100
"""A mask and its opposite give the slopes one equation, and many units need every one."""


class Masked(Source):
    """A source whose samples keep or change each of the instance's units."""

    def __init__(self, units: int) -> None:
        self.instance = np.zeros((1, units), dtype=np.int32)

    def replacements(self, count: int, rng: np.random.Generator) -> Samples:
        """For every unit of `count` samples, the code that it gets if it is changed."""
        return np.ones((count, self.instance.shape[1]), dtype=np.int32)

    def change(self, changed: np.ndarray, rng: np.random.Generator) -> Samples:
        """Samples that change the units marked in each row of `changed`."""
        return np.where(changed, self.replacements(len(changed), rng), np.int32(KEPT))


class MaskSpace(Masked, Space):
    """Each unit outside the rule is changed with probability one half."""

    independent = True
    other_generators = "another generator"

    def __init__(self, units: int) -> None:
        super().__init__(units)
        zeros = np.zeros(units, dtype=int)
        self.levels = Levels(np.full((units, 2), 0.5), ordered=zeros, own=zeros)

    @abstractmethod
    def unit_of(self, condition: Condition) -> int:
        """The unit that a condition keeps, or an error if the instance has no such unit."""

    def sample(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        changed = rng.random((count, self.instance.shape[1]), dtype=np.float32) < 0.5
        changed[:, self._units(rule)] = False
        return self.change(changed, rng)

    def classify(self, samples: Samples) -> np.ndarray:
        return (samples != KEPT).astype(np.int8)

    def arrange(self, conditions: Sequence[Condition]) -> Rule:
        return tuple(sorted(set(conditions), key=self.unit_of))

    def holds(self, rule: Rule, samples: Samples) -> np.ndarray:
        return np.asarray((samples[:, self._units(rule)] == KEPT).all(axis=1))

    def coverage(self, rule: Rule) -> float:
        return float(0.5 ** len(rule))

    def blanks(self, rng: np.random.Generator) -> tuple[Samples, str]:
        samples = self.change(np.ones((8, self.instance.shape[1]), dtype=bool), rng)
        return np.unique(samples, axis=0), (
            f"The prediction is the same with the whole {self.schema.noun} replaced, so this says "
            f"nothing about what the model saw in it. Try surrogate(), or {self.other_generators}."
        )

    def _units(self, rule: Rule) -> list[int]:
        return [self.unit_of(condition) for condition in rule if not condition.on_output]


class MaskNeighbourhood(Masked, Neighbourhood):
    """Each unit is changed with probability `radius`, by default one half. A term is 1 where
    its unit is kept."""

    def __init__(self, names: Sequence[Hashable], radius: float | None = None) -> None:
        super().__init__(len(names))
        if radius is not None and not 0 < radius < 1:
            raise InputError(
                "Here radius is the share of units that a neighbour changes, so it must lie "
                f"strictly between 0 and 1, such as 0.2; got {radius!r}."
            )
        self.names, self.share = tuple(names), radius or 0.5
        self.binary = np.ones(len(names), dtype=bool)
        self.mini_batch = int(np.clip(4 * len(names), 64, 256))

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        """Masks come with their opposites, so interactions of two units cancel in the slopes."""
        units = len(self.names)
        chance = rng.random((count, units), dtype=np.float32)
        if units <= MOST_PAIRED_UNITS:
            chance[1::2] = 1 - chance[: count - 1 : 2]
        return self.change(chance < self.share, rng)

    def terms(self, samples: Samples) -> np.ndarray:
        return (samples == KEPT).astype(float)

    def isolated(self, units: np.ndarray, rng: np.random.Generator) -> Samples:
        return self.change(units[:, None] == np.arange(len(self.names)), rng)

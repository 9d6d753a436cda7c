"""A feature with its data, coded as floats."""

import dataclasses
from functools import cached_property
from typing import Any

import numpy as np

from limpet.model.outputs import objects
from limpet.tabular.conditions import FeatureCondition
from limpet.tabular.fields import Field, key

DAY = 86_400e6


@dataclasses.dataclass(eq=False)
class Feature:
    """Numbers and dates are themselves, NaN where missing. Categories are codes: first the
    data's `values`, then one for missing, then one for an instance's own unseen value."""

    field: Field
    column: np.ndarray
    """The data, coded."""
    values: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, dtype=object))
    marker: Any = np.nan
    """How the data writes a missing category."""
    single_precision: bool = False

    @property
    def missing_code(self) -> int:
        return len(self.values)

    @property
    def unseen_code(self) -> int:
        return len(self.values) + 1

    @cached_property
    def opaque(self) -> bool:
        """An id or free text. It reaches the model intact, and is never a condition."""
        present = np.count_nonzero(self.column != self.missing_code) if len(self.values) else 0
        return self.field.type == "category" and len(self.values) > max(20, present / 2)

    @cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The coded values in the data, in order with missing last, and how often each occurs."""
        return np.unique(self.column, return_counts=True)

    @cached_property
    def step(self) -> float:
        """What every value is a multiple of: 1 for integers, a day for dates; else 0."""
        present = self.column[np.isfinite(self.column)]
        steps = (DAY, 1e6, 1e3, 1.0) if self.field.type == "date" else (1.0,)
        whole = (s for s in steps if not (present[:50] % s).any() and not (present % s).any())
        return next(whole, 0.0)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest number in the data."""
        return float(np.fmin.reduce(self.column)), float(np.fmax.reduce(self.column))

    @cached_property
    def codes(self) -> dict[Any, int]:
        """The code for the `key` of each category."""
        return {key(value): code for code, value in enumerate(self.values)}

    @cached_property
    def pool(self) -> np.ndarray:
        """What each code stands for, up to the missing one."""
        return np.append(self.values, objects([self.marker]))

    def allowed(self, condition: FeatureCondition) -> np.ndarray:
        """For each code up to the missing one, whether it meets the condition."""
        return np.append(condition.meets_values(self.values.tolist()), condition.takes_missing)

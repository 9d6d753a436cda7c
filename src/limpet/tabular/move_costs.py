"""How large a change to a row is, and how far from real rows it lands."""

import numpy as np

from limpet.model.requests import Samples
from limpet.streams import Streams
from limpet.tabular.move_limits import is_id
from limpet.tabular.table import Table

MOST_ROWS, MOST_CELLS = 20_000, 2**21
NEAR_ROWS = 512
PER_FEATURE = 0.5
"""What changing one more feature costs, in standard deviations."""
PER_REMOTENESS = 3.0
"""What a step away from the nearest real row costs, against the same step away from x."""


class Reference:
    """Real rows on one scale: numbers in standard deviations, categories as they are."""

    def __init__(self, table: Table, random_state: int) -> None:
        length, width = table.data.shape
        count = min(MOST_ROWS, max(NEAR_ROWS, MOST_CELLS // width))
        self.indices = np.sort(Streams(random_state)("reference").permutation(length)[:count])
        self.ordered = np.array([feature.field.ordered for feature in table.features])
        self.counted = np.array([not is_id(feature) for feature in table.features])
        rows = table.data[self.indices]
        numbers = np.ma.masked_invalid(rows)
        self.centre = np.where(self.ordered, numbers.mean(axis=0).filled(0), 0)
        spread = numbers.std(axis=0).filled(0)
        self.scale = np.where(self.ordered & (spread > 0), spread, 1)
        self.columns = np.ascontiguousarray(self.scaled(rows).T)

    def scaled(self, samples: Samples) -> np.ndarray:
        return np.clip((samples - self.centre) / self.scale, -1e7, 1e7).astype(np.float32)

    def squared(self, unit: int, values: np.ndarray, others: np.ndarray) -> np.ndarray:
        """One feature's part in squared distances. Categories are as far apart as one-hot rows."""
        if not self.ordered[unit]:
            return np.asarray((values != others) * np.float32(2 * self.counted[unit]))
        squares = np.square(values - others)
        if np.isnan(values).any() or np.isnan(others).any():
            squares = np.where(np.isnan(squares), np.isnan(values) != np.isnan(others), squares)
        return np.asarray(squares * np.float32(self.counted[unit]))


class Costs:
    """The costs of changing one instance, judged by the real rows around it."""

    def __init__(self, reference: Reference, instance: Samples) -> None:
        self.reference, self.own = reference, reference.scaled(instance)[0]
        parts = np.array(
            [reference.squared(u, self.own[u], c) for u, c in enumerate(reference.columns)]
        )
        distances = parts.sum(axis=0)
        # A row that is far off in one feature only is near once that feature has changed.
        nearness = distances - 0.9 * parts.max(axis=0)
        near = np.argpartition(nearness, min(NEAR_ROWS, len(nearness)) - 1)[:NEAR_ROWS]
        near = near[np.lexsort((near, nearness[near]))]
        self.near = reference.indices[near]
        """The nearest rows of the table, in order."""
        self._columns, self._parts = reference.columns[:, near], parts[:, near]
        self._distances = distances[near]
        self._usual = np.sqrt(self._distances.min())

    def sizes(self, samples: Samples, changed: np.ndarray) -> np.ndarray:
        """Each change in standard deviations; 1 for a category, or for a value filled in."""
        steps = np.abs(self.reference.scaled(samples) - self.own)
        return np.where(self.reference.ordered & ~np.isnan(steps), steps, changed)

    def effort(self, samples: Samples, changed: np.ndarray) -> np.ndarray:
        size = self.sizes(samples, changed).sum(axis=1) + PER_FEATURE * changed.sum(axis=1)
        remoteness = np.maximum(self._remoteness(samples, changed) - self._usual, 0)
        return np.asarray(size + PER_REMOTENESS * remoteness, dtype=float)

    def _remoteness(self, samples: Samples, changed: np.ndarray) -> np.ndarray:
        """The distance to the nearest real row. Only the changed features are worked out anew."""
        scaled, distances = self.reference.scaled(samples), self._distances[None]
        distances = distances.repeat(len(samples), axis=0)
        for unit in np.flatnonzero(changed.any(axis=0)).tolist():
            rows = np.flatnonzero(changed[:, unit])
            part = self.reference.squared(unit, scaled[rows, unit, None], self._columns[unit])
            distances[rows] += part - self._parts[unit]
        return np.asarray(np.sqrt(np.maximum(distances.min(axis=1), 0)))

"""Which rows of the data lie near an instance."""

import numpy as np

from limpet.errors import InputError
from limpet.model.requests import Samples
from limpet.tabular.jitter import Jitter

NEIGHBOURS = 28
"""When no radius is given. In a large table they stand for the nearest √rows, or the
neighbourhood would shrink until a tree model is flat on it."""
MOST_WITHIN_RADIUS = 384


class Nearness:
    """Euclidean distance, with numbers in standard deviations. Another category counts as 1, and
    so does a number that only one of two rows has."""

    def __init__(self, jitter: Jitter, axes: np.ndarray | None = None) -> None:
        """With `axes`, numbers count only along these."""
        self.jitter, self.axes = jitter, axes
        gaps = np.isnan(jitter.sample[:, jitter.numbers]).any(axis=0)
        self._gappy = jitter.numbers[gaps]
        self._sample = self._index(jitter.sample)

    def points(self, rows: Samples) -> np.ndarray:
        points = self.jitter.standardised(rows[:, self.jitter.numbers])
        return points if self.axes is None else points @ self.axes

    def neighbours(self, instance: Samples, radius: float | None) -> Samples:
        """The rows within `radius`, or else the nearest few. The nearest come first."""
        rows, squares = self.jitter.sample, self._squares(instance, *self._sample)
        if radius is not None:
            return self._within(instance, radius, squares)
        # Copies of the instance say nothing about what lies around it.
        squares[squares < 1e-10] = np.inf
        count = min(max(NEIGHBOURS, round(len(rows) ** 0.5)), (len(rows) + 1) // 2)
        return rows[_thinned(squares.argpartition(count - 1)[:count], squares, NEIGHBOURS)]

    def _within(self, instance: Samples, radius: float, squares: np.ndarray) -> Samples:
        rows, data = self.jitter.sample, self.jitter.table.data
        if len(rows) < len(data) and np.count_nonzero(squares <= radius**2) < NEIGHBOURS:
            parts = np.array_split(data, len(data) // len(rows))
            rows = data
            squares = np.concatenate([self._squares(instance, *self._index(p)) for p in parts])
        (inside,) = (squares <= radius**2).nonzero()
        if not len(inside):
            raise InputError(
                f"No row of the data lies within radius={radius:g} of this one: the nearest is "
                f"{squares.min() ** 0.5:.3g} standard deviations away. Give a larger radius, or "
                "leave it out."
            )
        return rows[_thinned(inside, squares, MOST_WITHIN_RADIUS)]

    def _index(self, rows: Samples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        points = self.points(rows)
        return points, np.einsum("ij,ij->i", points, points), self._codes(rows)

    def _codes(self, rows: Samples) -> np.ndarray:
        """What either matches or does not, one row for each feature."""
        codes = [rows[:, self.jitter.categories].T, np.isnan(rows[:, self._gappy]).T]
        return np.concatenate(codes).astype(np.int32, order="C")

    def _squares(
        self, instance: Samples, points: np.ndarray, norms: np.ndarray, codes: np.ndarray
    ) -> np.ndarray:
        own = self.points(instance)[0]
        squares = points @ (-2 * own) + norms + own @ own
        if len(codes):
            squares += (codes != self._codes(instance)).sum(axis=0, dtype=np.int16)
        return np.asarray(squares)


def _thinned(rows: np.ndarray, squares: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` of these rows, evenly from the nearest to the farthest."""
    rows = rows[squares[rows].argsort(kind="stable")]
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]

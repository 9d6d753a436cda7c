"""The neighbours of one row, for surrogates."""

from abc import abstractmethod

import numpy as np

from limpet.manifold.noise import HOLLOW, NORMAL, kernel_draws
from limpet.model.requests import Samples
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.tabular.features import DAY
from limpet.tabular.jitter import Jitter
from limpet.tabular.nearness import Nearness
from limpet.tabular.table import Row, Table, TableSource

NEIGHBOURS_PER_OWN = 7
"""One kernel in eight sits on the instance itself, which may lie apart from the data."""
BANDWIDTH = 0.4
"""The kernels' width, as a share of the neighbours' typical distance along one axis."""
CHANGE_SHARE = 0.1
"""How often a category is drawn anew, and at least how often a whole number moves."""
TRIES = 12
"""So that even a category which nearly all rows share is changed often enough to be weighed."""
WIDE = 500
"""With more terms than this, fitting costs more than the model does, so draws are fewer."""


class RowNeighbourhood(TableSource, Neighbourhood):
    """A number is its own term. A category, or a number that the instance lacks, is binary."""

    dear = False
    mini_batch = 512
    tolerance = 0.2

    def __init__(self, table: Table, row: Row) -> None:
        super().__init__(table, row)
        self.jitter = jitter = Jitter.of(table)
        self.names, self._units = table.derived("terms", lambda: _terms(table))
        self.own = self.instance[0, jitter.numbers]
        self.lacking = jitter.numbers[np.isnan(self.own)]
        self.binary = np.ones(len(self.names), dtype=bool)
        self.binary[jitter.numbers] = np.isnan(self.own)
        self.budget = 1_200 if len(self.names) > WIDE else 4_300

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        samples, values = self.rough(count, rng)
        samples[:, self.jitter.numbers] = self.jitter.valid(values, rng, self.own)
        return samples

    @abstractmethod
    def rough(self, count: int, rng: np.random.Generator) -> tuple[Samples, np.ndarray]:
        """New rows, and the numbers to put into them once they are made valid."""

    def varied(
        self, samples: Samples, share: float, rng: np.random.Generator, tries: int = 1
    ) -> Samples:
        """In place: each binary term takes a random row's value with probability `share`."""
        self.jitter.swap(samples, self.jitter.categories, share, rng, tries)
        self.jitter.swap(samples, self.lacking, share, rng)
        return samples

    def terms(self, samples: Samples) -> np.ndarray:
        terms = samples / self._units
        if self.binary.any():
            terms[:, self.binary] = samples[:, self.binary] == self.instance[:, self.binary]
            terms[:, self.lacking] = np.isnan(samples[:, self.lacking])
        return np.asarray(terms)

    def notes(self) -> list[str]:
        low, high = self.jitter.low, self.jitter.high
        inside = not self.row.unseen and not ((self.own < low) | (self.own > high)).any()
        return [] if inside else self.outside()


class KernelNeighbourhood(RowNeighbourhood):
    """A kernel density on the instance and the rows near it."""

    distribution = "realistic rows near this one"

    def __init__(
        self, nearness: Nearness, row: Row, radius: float | None, bandwidth: float | None
    ) -> None:
        super().__init__(nearness.jitter.table, row)
        jitter, self.axes = self.jitter, nearness.axes
        rows = nearness.neighbours(self.instance, radius)
        # A neighbour keeps the instance's ids, and loses none of its numbers.
        rows[:, jitter.opaque] = self.instance[:, jitter.opaque]
        values = rows[:, jitter.numbers]
        known = np.isfinite(values) & ~np.isinf(self.own)
        rows[:, jitter.numbers] = np.where(known, values, self.own)
        points = nearness.points(np.concatenate([self.instance, rows]))
        offsets = points[1:] - points[0]
        if self.axes is not None:
            moved = self.own + offsets @ self.axes.T * jitter.scale
            rows[:, jitter.numbers] = np.where(np.isnan(self.own), rows[:, jitter.numbers], moved)
        own = self.instance.repeat(max(1, len(rows) // NEIGHBOURS_PER_OWN), axis=0)
        self.centres = np.concatenate([own.T, rows.T], axis=1)
        """One column each."""
        self.widths = _widths(offsets, radius) if bandwidth is None else bandwidth
        self.share = CHANGE_SHARE if bandwidth is None else min(CHANGE_SHARE, bandwidth)
        if self.axes is None:
            self.widths = np.maximum(self.widths * jitter.scale, self.share * jitter.grain)

    def rough(self, count: int, rng: np.random.Generator) -> tuple[Samples, np.ndarray]:
        size = len(self.own) if self.axes is None else self.axes.shape[1]
        chosen, noise = kernel_draws(HOLLOW, count, size, self.centres.shape[1], rng)
        self.families = chosen
        samples = self.varied(self.centres.take(chosen, axis=1).T, self.share, rng, TRIES)
        noise *= self.widths
        if self.axes is not None:
            noise = noise @ self.axes.T * self.jitter.scale
        noise += samples[:, self.jitter.numbers]
        return samples, noise


class GaussianNeighbourhood(RowNeighbourhood):
    """LIME's draws: each feature varies by itself, wherever the data lies."""

    distribution = "rows with independent noise"

    def __init__(self, table: Table, row: Row, radius: float | None) -> None:
        super().__init__(table, row)
        # LIME draws with unit width, then weighs by a kernel of width 0.75 √features.
        self.radius = radius or (1 + 1 / (0.75**2 * len(self.names))) ** -0.5

    def rough(self, count: int, rng: np.random.Generator) -> tuple[Samples, np.ndarray]:
        samples = self.varied(self.instance.repeat(count, axis=0), min(self.radius, 1), rng)
        noise = kernel_draws(NORMAL, count, len(self.own), 1, rng)[1]
        return samples, samples[:, self.jitter.numbers] + self.radius * self.jitter.scale * noise


def _widths(offsets: np.ndarray, radius: float | None) -> np.ndarray:
    """For each axis, between its own spread among the neighbours and that of all axes, so that
    the kernel follows the data and still leaves no axis unexplored."""
    squares = np.einsum("ij,ij->j", offsets, offsets) / len(offsets)
    axes = max(len(squares), 1)
    typical = squares.sum() / axes or min(radius or 0.5, 0.5) ** 2 / axes
    return np.asarray(BANDWIDTH * np.sqrt((squares + typical) / 2))


def _terms(table: Table) -> tuple[tuple, np.ndarray]:
    """The name of each term, and its unit in compact form."""
    fields = table.schema.fields
    return tuple(f.name for f in fields), np.array([DAY if f.type == "date" else 1 for f in fields])

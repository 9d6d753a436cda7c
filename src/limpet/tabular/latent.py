"""Rows near one row, through a VAE."""

from typing import Any

import numpy as np

from limpet.latent import VAE, Points
from limpet.model.requests import Samples
from limpet.tabular.frames import Frame
from limpet.tabular.jitter import Jitter
from limpet.tabular.neighbours import CHANGE_SHARE, RowNeighbourhood
from limpet.tabular.table import Row, Table

RADIUS = 1.0
MOST_LEVELS = 32
"""Rarer categories of a feature have no column of their own."""
MOST_TRAINING_CELLS = 20_000_000


class TablePoints(Points):
    """The numbers, with the mean where missing; a column for each that may be missing; and the
    commonest categories, one-hot."""

    def __init__(self, table: Table, random_state: int, progress: bool | None) -> None:
        self.table, self.jitter = table, Jitter.of(table)
        sample, numbers = self.jitter.sample, self.jitter.numbers
        self.gappy = numbers[np.isnan(sample[:, numbers]).any(axis=0)]
        self.blocks: list[tuple[int, np.ndarray, slice]] = []
        """For each categorical feature: its place, its codes and their columns."""
        width = len(numbers) + len(self.gappy)
        for unit in self.jitter.categories.tolist():
            codes, counts = table.features[unit].distinct
            common = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
            self.blocks.append((unit, common, slice(width, width + len(common))))
            width += len(common)
        super().__init__(width, random_state, progress)

    def of(self, rows: Samples) -> np.ndarray:
        values = rows[:, self.jitter.numbers]
        filled = np.where(np.isfinite(values), values, self.jitter.mean)
        hot = [rows[:, [unit]] == codes for unit, codes, _ in self.blocks]
        return np.concatenate([filled, np.isnan(rows[:, self.gappy]), *hot], axis=1)

    def training(self) -> np.ndarray:
        rows = self.jitter.sample
        return self.of(rows[:: 1 + len(rows) * self.columns // MOST_TRAINING_CELLS])

    def to_batch(self, points: np.ndarray) -> Any:
        rows, numbers = self.table.rows(np.zeros(len(points), dtype=int)), self.jitter.numbers
        rows[:, numbers] = points[:, : len(numbers)]
        missing = points[:, len(numbers) : len(numbers) + len(self.gappy)] > 0.5
        rows[:, self.gappy] = np.where(missing, np.nan, rows[:, self.gappy])
        for unit, codes, columns in self.blocks:
            rows[:, unit] = codes[points[:, columns].argmax(axis=1)]
        return self.table.build([(Row(rows[:1], {}), rows)])

    def from_batch(self, batch: Any) -> np.ndarray:
        frame = Frame(batch)
        rows = [self.table.read(frame.row(index)).codes for index in range(frame.length)]
        return self.of(np.concatenate(rows))


class LatentNeighbourhood(RowNeighbourhood):
    """Steps of up to `radius` along each axis of the code, as in MeLIME. A step changes the row
    as it changes the row's reconstruction, so small steps stay near the row itself."""

    distribution = "nearby rows from the VAE"

    def __init__(self, points: TablePoints, vae: VAE, row: Row, radius: float | None) -> None:
        super().__init__(points.table, row)
        self.points, self.coder, self.radius = points, vae.coder(points), radius or RADIUS
        self.code = self.coder.encode(points.of(self.instance))
        self.reconstruction = self.coder.decode(self.code)

    def rough(self, count: int, rng: np.random.Generator) -> tuple[Samples, np.ndarray]:
        steps = rng.uniform(-self.radius, self.radius, (count, self.code.shape[1]))
        steps[1::2] = -steps[: count - 1 : 2]
        decoded, size = self.coder.decode(self.code + steps), len(self.own)
        samples = self.instance.repeat(count, axis=0)
        for unit, codes, columns in self.points.blocks:
            # Half keep their own, in case the decoder has no way to write it.
            (rows,) = (rng.random(count) < 0.5).nonzero()
            chances = decoded[rows, columns].cumsum(axis=1)
            picks = chances >= rng.random((len(rows), 1)) * chances[:, -1:]
            samples[rows, unit] = codes[picks.argmax(axis=1)]
        values = self.own + (decoded - self.reconstruction)[:, :size]
        filled = np.isnan(self.own) & (rng.random((count, size)) < CHANGE_SHARE)
        return samples, np.where(filled, decoded[:, :size], values)

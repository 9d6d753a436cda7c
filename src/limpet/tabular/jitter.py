"""Small random changes to compact rows that leave them valid."""

import numpy as np

from limpet.model.requests import Samples
from limpet.tabular.features import Feature
from limpet.tabular.table import Table

MOST_SAMPLED_CELLS = 4_000_000
MOST_SAMPLED_ROWS = 100_000
MOST_LEVELS = 10
MOST_DEVIATION = 0.6
"""As a share of the range of a column's middle 80%. A normal column's is 0.39."""


class Jitter:
    """`Jitter.of(table).shake(rows, widths, share, rng)` gives rows like these that could be real.

    Integers and dates keep their steps, numbers their bounds, and a column of a few values those
    values. Categories and groups take values from the data. Missing numbers stay missing, and
    ids and free text stay as they are.
    """

    def __init__(self, table: Table) -> None:
        self.table, features = table, table.features
        self.sample = _sample(table.data)
        """The data, or a part of it if it is large."""
        self.numbers = np.flatnonzero([f.field.ordered for f in features])
        self.categories = np.flatnonzero([not (f.field.ordered or f.opaque) for f in features])
        self.opaque = np.flatnonzero([f.opaque for f in features])
        ordered = [features[unit] for unit in self.numbers]
        self.mean, self.scale = _moments(self.sample[:, self.numbers])
        """Of each of `numbers`. A constant has a scale of 0."""
        self.low, self.high = np.reshape([f.bounds for f in ordered], (-1, 2)).T
        self._steps = np.array([f.step for f in ordered])
        self._single = np.flatnonzero([f.single_precision for f in ordered])
        found = {i: _levels(f, self.sample[:, self.numbers[i]]) for i, f in enumerate(ordered)}
        self._levels = {i: levels for i, levels in found.items() if levels is not None}
        self.grain = self._steps.copy()
        """For each of `numbers`, the least change that it can make; 0 if it is continuous."""
        for index, levels in self._levels.items():
            self.grain[index], self._steps[index] = np.diff(levels).min(), 0
        self._grainy, self._stepped = np.flatnonzero(self.grain), np.flatnonzero(self._steps)

    @staticmethod
    def of(table: Table) -> "Jitter":
        return table.derived("jitter", lambda: Jitter(table))

    def shake(
        self, samples: Samples, widths: np.ndarray, share: float, rng: np.random.Generator
    ) -> Samples:
        """Copies with normal noise on `numbers`, of `widths` in their own units (such as
        `0.2 * scale`), and with each category drawn anew with probability `share`."""
        samples = samples.copy()
        self.swap(samples, self.categories, share, rng)
        noise = widths * rng.standard_normal((len(samples), len(self.numbers)))
        samples[:, self.numbers] = self.valid(samples[:, self.numbers] + noise, rng)
        return samples

    def swap(
        self,
        samples: Samples,
        units: np.ndarray,
        share: float,
        rng: np.random.Generator,
        tries: int = 1,
    ) -> None:
        """In place: with probability `share`, a value in `units` becomes that of a random row.
        Up to `tries` rows are drawn, until one has another value."""
        if len(units):
            rows, places = (rng.random((len(samples), len(units))) < share).nonzero()
            columns = units[places]
            offers = self.sample[rng.integers(len(self.sample), size=(tries, len(rows))), columns]
            first = (offers != samples[rows, columns]).argmax(axis=0)
            samples[rows, columns] = offers[first, np.arange(len(rows))]

    def valid(
        self, values: np.ndarray, rng: np.random.Generator, own: np.ndarray | None = None
    ) -> np.ndarray:
        """In place: the columns of `numbers`, made valid. Bounds stretch to take in `own`.

        Rounding is random, so a change of a fifth of a step is a whole step one time in five.
        """
        low, high = self.low, self.high
        if own is not None:
            low, high = np.fmin(low, own), np.fmax(high, own)
        if len(self._grainy):
            dither = rng.uniform(-0.499, 0.499, (len(self._grainy), len(values))).T
            values[:, self._grainy] += dither * self.grain[self._grainy]
        if len(self._stepped):
            steps = self._steps[self._stepped]
            values[:, self._stepped] = np.rint(values[:, self._stepped] / steps) * steps + 0.0
        for index, levels in self._levels.items():
            if own is not None and own[index] not in levels and np.isfinite(own[index]):
                levels = np.sort(np.append(levels, own[index]))
            column = values[:, index]
            nearest = levels[((levels[1:] + levels[:-1]) / 2).searchsorted(column)]
            np.copyto(column, nearest, where=column == column)
        np.minimum(np.maximum(values, low, out=values), high, out=values)
        if len(self._single):
            values[:, self._single] = values[:, self._single].astype(np.float32)
        return values

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """The columns of `numbers` in standard deviations from their means; 0 where missing."""
        centred = np.where(np.isfinite(values), values - self.mean, 0.0)
        return np.asarray(centred / np.where(self.scale, self.scale, np.inf))


def _sample(data: np.ndarray) -> np.ndarray:
    most = min(MOST_SAMPLED_ROWS, MOST_SAMPLED_CELLS // data.shape[1])
    if len(data) <= most:
        return data
    return data[np.sort(np.random.default_rng(0).choice(len(data), most, replace=False))]


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = np.isfinite(values)
    counts = np.maximum(known.sum(axis=0), 1)
    mean = np.where(known, values, 0.0).sum(axis=0) / counts
    scale = np.sqrt((np.where(known, values - mean, 0.0) ** 2).sum(axis=0) / counts)
    # A few outliers would stretch the deviation until no neighbourhood was local.
    some = slice(None, None, 1 + len(values) // 2000)
    head = np.sort(np.where(known[some], values[some], np.nan), axis=0)
    ranks = (known[some].sum(axis=0) * np.array([[0.1], [0.9]])).astype(int)
    low, high = np.take_along_axis(head, ranks.clip(max=len(head) - 1), axis=0)
    scale = np.where(high > low, np.minimum(scale, (high - low) * MOST_DEVIATION), scale)
    return mean, np.where(scale > 1e-13 * np.abs(np.where(high > low, high, mean)), scale, 0.0)


def _levels(feature: Feature, sampled: np.ndarray) -> np.ndarray | None:
    """The values of a column that has only a few, each many times, such as 36 and 60 months."""
    head = sampled[:40]
    if len(set(head[head == head].tolist())) > MOST_LEVELS:
        return None
    values, counts = feature.distinct
    levels, counts = values[np.isfinite(values)], counts[np.isfinite(values)]
    if not 1 < len(levels) <= MOST_LEVELS or counts.min() < 3:
        return None
    return None if (np.diff(levels) == feature.step).all() else levels

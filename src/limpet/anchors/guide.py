"""A guide: an additive imitation of the model, on which rules can be tried for free."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from limpet.anchors.space import Levels

MOST_UNITS = 40
"""Past this many, only the units that show some effect are fitted."""


@dataclass(frozen=True, eq=False)
class Guide:
    """One term for each level of each unit. Their sum imitates the log-odds that a sample keeps
    the prediction or, given a `band` that it must stay in, the predicted number itself."""

    units: np.ndarray
    terms: np.ndarray
    """(units, levels)."""
    intercept: float = 0.0
    band: tuple[float, float] | None = None
    spread: float = 1.0
    """The size of one step of the imitated number."""
    noise: float = 1.0
    """How far the imitated number is off."""

    @classmethod
    def blank(cls, levels: Levels, band: tuple[float, float] | None, y: np.ndarray) -> "Guide":
        count, width = levels.mass.shape
        units = np.arange(count if count <= MOST_UNITS else 0)
        guide = cls(units, np.zeros((len(units), width)), band=band)
        if band is None:
            return replace(guide, intercept=float(np.log((y.sum() + 1) / ((1 - y).sum() + 1))))
        return replace(guide, intercept=float(y.mean()), spread=float(y.std()) / 10 or 1.0)

    def sums(self, classified: np.ndarray) -> np.ndarray:
        """The imitation for samples, given as their levels."""
        picked = np.take_along_axis(self.terms, classified.T[self.units], axis=1)
        return np.asarray(self.intercept + picked.sum(axis=0))

    def safety(self, sums: np.ndarray) -> np.ndarray:
        """The log-odds of keeping the prediction."""
        if self.band is None:
            return sums
        return np.asarray(np.minimum(sums - self.band[0], self.band[1] - sums) * (1.7 / self.noise))

    def risk(self, sums: np.ndarray) -> np.ndarray:
        """The chance of losing the prediction."""
        return np.asarray(0.5 - 0.5 * np.tanh(0.5 * self.safety(sums)))

    def mean_risk(self, sums: np.ndarray) -> np.ndarray:
        """`risk(sums).mean(axis=1)`, in as few passes as can be. It overwrites `sums`."""
        safety = self.safety(sums)
        safety *= 0.5
        return np.asarray(0.5 - np.tanh(safety, out=safety).sum(axis=1) * (0.5 / sums.shape[1]))

    def on_finer(self, parents: np.ndarray) -> "Guide":
        return replace(self, terms=np.take_along_axis(self.terms, parents[self.units], axis=1))

    def fitted(
        self, levels: Levels, classified: np.ndarray, y: np.ndarray, freedom: float, rounds: int
    ) -> "Guide":
        """This guide, moved towards the evidence. `freedom` is how far a term is expected to go."""
        guide = self._widened(levels, classified, y)
        width = guide.terms.shape[1]
        # The intercept is fitted as one more unit, with a single level.
        cells = np.vstack([classified.T[guide.units], np.zeros(len(y), dtype=np.intp)])
        cells += width * np.arange(len(cells))[:, None]
        stiffness = np.array([_stiffness(k, width) for k in (*levels.ordered[guide.units], 0)])
        stiffness /= (freedom * guide.spread) ** 2
        change, sums = guide._descend(cells, stiffness, guide.sums(classified), y, rounds)
        noise = 1.0 if self.band is None else float(np.std(y - sums)) + 1e-3 * self.spread
        terms, intercept = guide.terms + change[:-1], guide.intercept + change[-1, 0]
        return replace(guide, terms=terms, intercept=float(intercept), noise=noise)

    def _slopes(self, sums: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and second derivatives of each sample's log-likelihood."""
        if self.band is not None:
            return (y - sums) / self.spread**2, np.full(len(y), self.spread**-2)
        chance = 0.5 + 0.5 * np.tanh(0.5 * sums)
        return y - chance, chance * (1 - chance) + 0.1 * np.abs(y - chance)

    def _descend(
        self, cells: np.ndarray, stiffness: np.ndarray, sums: np.ndarray, y: np.ndarray, rounds: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Conjugate gradients, preconditioned unit by unit. A round costs one pass over the
        evidence, where a general solver would build its whole one-hot matrix."""
        change: np.ndarray = np.zeros(stiffness.shape[:2])
        direction = last_step = change
        last_size = np.inf
        for round_ in range(rounds):
            residual, weight = self._slopes(sums, y)
            if round_ in (0, 10):
                curvature = _totals(cells, weight, change.shape)[:, :, None] * np.eye(
                    change.shape[1]
                )
                inverse = np.linalg.inv(stiffness + curvature)
                last_size = np.inf
            gradient = _totals(cells, residual, change.shape) - _times(stiffness, change)
            step = _times(inverse, gradient)
            momentum = max(0.0, float(np.vdot(gradient, step - last_step)) / last_size)
            direction = step + momentum * direction
            last_step, last_size = step, float(np.vdot(gradient, step)) + 1e-30
            moved = direction.ravel().take(cells).sum(axis=0)
            bend = (weight * moved**2).sum() + np.vdot(direction, _times(stiffness, direction))
            length = np.vdot(gradient, direction) / (bend + 1e-30)
            change, sums = change + length * direction, sums + length * moved
        return change, sums

    def _widened(self, levels: Levels, classified: np.ndarray, y: np.ndarray) -> "Guide":
        """With the units that best explain what is still unexplained."""
        count, width = levels.mass.shape
        if len(self.units) == count:
            return self
        residual, _ = self._slopes(self.sums(classified), y)
        residual = (residual - residual.mean()) / (residual.std() + 1e-30)
        cells = classified.T + width * np.arange(count)[:, None]
        sizes = _totals(cells, np.ones(len(y)), (count, width))
        squares = (_totals(cells, residual, (count, width)) ** 2 / (sizes + 2)).sum(axis=1)
        expected = (sizes / (sizes + 2)).sum(axis=1)
        surprise = (squares - expected) / np.sqrt(2 * expected)
        surprise[self.units] = -np.inf
        best = np.argsort(-surprise, kind="stable")[: MOST_UNITS // 2]
        joining = best[: max(not len(self.units), np.count_nonzero(surprise[best] > 3.5))]
        terms = np.pad(self.terms, ((0, len(joining)), (0, 0)))
        return replace(self, units=np.append(self.units, joining), terms=terms)


@functools.cache
def _stiffness(ordered: int, width: int) -> np.ndarray:
    """The prior's inverse covariance for one unit: neighbouring bins have similar terms."""
    steps = np.diff(np.eye(width)[:ordered], axis=0)
    alone = np.where(np.arange(width) < ordered, 0.3 / max(ordered, 1), 1.0)
    return np.asarray(np.diag(alone) + steps.T @ steps * max(ordered, 2) / 4)


def _totals(cells: np.ndarray, weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The sum of the samples' weights at each level of each unit."""
    spread = np.broadcast_to(weights, cells.shape).ravel()
    return np.bincount(cells.ravel(), spread, shape[0] * shape[1]).reshape(shape)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.asarray((matrices @ vectors[:, :, None])[:, :, 0])

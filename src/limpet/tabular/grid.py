"""The levels of each feature: bins with round edges, or the commoner categories."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from limpet.model.requests import Samples
from limpet.rounding import roundest
from limpet.tabular.conditions import FeatureCondition, Interval, NoneOf, OneOf
from limpet.tabular.features import Feature
from limpet.tabular.fields import key

QUANTILES = np.array([0.01, 0.025, *np.arange(1, 18) / 18, 0.975, 0.99])
LEEWAY = np.minimum(0.018, 0.3 * np.minimum(QUANTILES, 1 - QUANTILES))
"""How far from its quantile a cut may move, to be round."""
MOST_CATEGORIES = 30
LONG_LIST = 4
ZOOM = np.array([0, 1 / 16, 1 / 4, 1 / 2])


@dataclass(frozen=True, eq=False)
class Bins:
    """Level i is cuts[i - 1] < value ≤ cuts[i]. The last level is missing."""

    feature: Feature
    cuts: np.ndarray

    @classmethod
    def learn(cls, feature: Feature, column: np.ndarray) -> "Bins":
        values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
        low = high = np.arange(len(values) - 1)
        if len(values) > len(QUANTILES):
            # A very common value, such as zero, gets a level of its own and no say in the rest.
            common = counts > counts.sum() / 12
            share = np.cumsum(np.where(common, 0, counts) + 1e-9)
            ends = np.searchsorted(share / share[-1], [QUANTILES - LEEWAY, QUANTILES + LEEWAY])
            beside = np.flatnonzero(common[:-1] | common[1:])
            low = np.append(ends[0], beside).clip(max=len(values) - 2)
            high = np.maximum(low, np.append(ends[1] - 1, beside))
        cuts = _round_cuts(feature, values[low], values[high + 1])
        if len(values) and np.isinf(column).any():  # infinities get levels of their own
            span = values[-1] - values[0] + 1
            ends = np.array([values[0] - span, values[-1]])
            cuts = np.union1d(cuts, roundest(ends, ends + span)[np.isin([-np.inf, np.inf], column)])
        # Two cuts with no data between them are one.
        return cls(feature, cuts[np.unique(np.searchsorted(values, cuts, "right"), True)[1]])

    @property
    def ordered(self) -> int:
        return len(self.cuts) + 1

    @property
    def size(self) -> int:
        return len(self.cuts) + 2

    def classify(self, codes: np.ndarray) -> np.ndarray:
        return np.asarray(self.cuts.searchsorted(codes) + np.isnan(codes))

    def condition(self, allowed: np.ndarray) -> FeatureCondition:
        field, run = self.feature.field, np.flatnonzero(allowed[: self.ordered])
        if not len(run):
            return OneOf(field.name, (), missing=True)
        low = field.cell(float(self.cuts[run[0] - 1])) if run[0] else None
        high = field.cell(float(self.cuts[run[-1]])) if run[-1] < len(self.cuts) else None
        return Interval(field.name, low, high, bool(allowed[self.ordered]))

    def finer(self, code: float, column: np.ndarray) -> tuple["Bins", np.ndarray]:
        """More cuts in the level of `code`, ever closer to it, and each new level's old one."""
        cuts = self.cuts
        if np.isfinite(code):
            level = self.classify(np.array([code]))[0]
            near = column[(self.classify(column) == level) & np.isfinite(column)]
            values = np.unique(np.append(near, code))
            at = int(values.searchsorted(code))
            gaps = np.append(at - 1 - ZOOM * at, at + ZOOM * (len(values) - 1 - at))
            gaps = np.unique(np.floor(gaps + 0.5).astype(int))
            gaps = gaps[(gaps >= 0) & (gaps < len(values) - 1)]
            cuts = np.union1d(cuts, _round_cuts(self.feature, values[gaps], values[gaps + 1]))
        parents = np.append(self.cuts.searchsorted(cuts), [len(self.cuts), len(self.cuts) + 1])
        return replace(self, cuts=cuts), parents


def _round_cuts(feature: Feature, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A round cut in each [low, high)."""
    if feature.field.type == "date":
        last = (high - 1).astype("int64").view("datetime64[us]")
        cuts = low
        for unit in ("ms", "s", "m", "h", "D", "M", "Y"):
            start = last.astype(f"datetime64[{unit}]").astype("datetime64[us]").view("int64")
            cuts = np.where(start >= low, start, cuts)
        return np.unique(cuts)
    cuts = np.floor(roundest(low, high)) if feature.step else roundest(low, high)
    if feature.single_precision:
        # 0.1 and the float32 that prints as 0.1 differ, so a cut must not be that close to data.
        values, near = np.sort(feature.column.astype(np.float32)), cuts.astype(np.float32)
        first, after = values.searchsorted(near), values.searchsorted(near, "right")
        below, above = values.take([first - 1, after], mode="clip").astype(float)
        clash = (first < after) & (near != cuts) & (above > near)
        if not clash.any():
            return np.unique(cuts)
        lower = np.where(above > high, below, near)
        upper = np.where(above > high, near, above)
        gap = (upper - lower) / 8
        cuts = np.where(clash, roundest(lower + gap, upper - gap), cuts)
    return np.unique(cuts)


@dataclass(frozen=True, eq=False)
class Buckets:
    """A level for each common category. Level 0 has all the others, and level 1 is missing."""

    feature: Feature
    level_of: np.ndarray
    """The level of each code."""
    seen: np.ndarray
    """Which of the data's categories may be named in a rule."""
    ordered: int = 0

    @classmethod
    def learn(cls, feature: Feature, column: np.ndarray) -> "Buckets":
        counts = np.bincount(column.astype(np.intp), minlength=feature.unseen_code)[:-1]
        level_of = np.zeros(feature.unseen_code + 1, dtype=np.intp)
        if not feature.opaque:
            common = np.argsort(-counts, kind="stable")[: min(MOST_CATEGORIES, (counts > 0).sum())]
            level_of[common] = np.arange(len(common)) + 2
        level_of[feature.missing_code] = 1
        return cls(feature, level_of, counts > 0)

    @property
    def size(self) -> int:
        return int(self.level_of.max()) + 1

    def classify(self, codes: np.ndarray) -> np.ndarray:
        return np.asarray(self.level_of[codes.astype(np.intp)])

    def condition(self, allowed: np.ndarray, code: float, own: Any) -> FeatureCondition:
        """`code` and `own` are the instance's category, which the levels may never have seen."""
        feature, missing = self.feature, bool(allowed[1])
        name, inside = feature.field.name, allowed[self.level_of[:-2]]
        if feature.opaque:
            return NoneOf(name, ()) if allowed[0] else OneOf(name, (), missing=True)
        kept, left = feature.values[inside & self.seen], feature.values[~inside & self.seen]
        if len(kept) > max(LONG_LIST, len(left)):
            return NoneOf(name, tuple(map(key, left)), missing)
        new = own is not None and not (code < len(self.seen) and self.seen[int(code)])
        return OneOf(name, (*map(key, kept), *([key(own)] if new else [])), missing)

    def finer(self, code: float, column: np.ndarray) -> tuple["Buckets", np.ndarray]:
        """A level of its own for `code`, and each new level's old one."""
        parents, level_of = np.arange(self.size), self.level_of.copy()
        if self.feature.opaque or level_of[int(code)]:
            return self, parents
        level_of[int(code)] = self.size
        return replace(self, level_of=level_of), np.append(parents, 0)


@dataclass(eq=False)
class Grid:
    """The levels of all features, learned from `rows`."""

    axes: list[Bins | Buckets]
    rows: Samples
    levels: np.ndarray
    """The level of each feature in each of `rows`."""
    mass: np.ndarray

    @classmethod
    def learn(cls, features: list[Feature], rows: Samples) -> "Grid":
        kinds = [Bins if feature.field.ordered else Buckets for feature in features]
        rows = np.asfortranarray(rows)
        axes = [kind.learn(f, column) for kind, f, column in zip(kinds, features, rows.T)]
        levels = _classify(axes, rows)
        width = max(axis.size for axis in axes)
        counts = [np.bincount(column, minlength=width) for column in levels.T]
        return cls(axes, rows, levels, np.array(counts) / len(rows))

    @cached_property
    def ordered(self) -> np.ndarray:
        return np.array([axis.ordered for axis in self.axes])

    def classify(self, samples: Samples) -> np.ndarray:
        return _classify(self.axes, samples)

    def with_axes(self, axes: list[Bins | Buckets]) -> "Grid":
        """This grid, with some of its axes replaced by finer ones."""
        width, levels = max(axis.size for axis in axes), self.levels.copy(order="F")
        mass = np.pad(self.mass, ((0, 0), (0, width - self.mass.shape[1])))
        for unit, axis in enumerate(axes):
            if axis is not self.axes[unit]:
                levels[:, unit] = axis.classify(self.rows[:, unit])
                mass[unit] = np.bincount(levels[:, unit], minlength=width) / len(self.rows)
        return Grid(axes, self.rows, levels, mass)


def _classify(axes: list[Bins | Buckets], samples: Samples) -> np.ndarray:
    columns = np.ascontiguousarray(samples.T)
    return np.array([axis.classify(codes) for axis, codes in zip(axes, columns)], np.uint8).T

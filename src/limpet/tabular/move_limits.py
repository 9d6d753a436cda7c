"""The values that each feature may take in a counterfactual."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import regex

from limpet.errors import InputError
from limpet.rounding import roundest
from limpet.surrogates.moves import Limits
from limpet.tabular.features import Feature
from limpet.tabular.fields import is_missing, key
from limpet.tabular.schema import some
from limpet.tabular.table import Row, Table

MOST_VALUES = 4096
SAMPLED_ROWS = 100_000
ID_NAME = regex.compile(r"(?i:(?:^|[\W_])id)$|[a-z]I[Dd]$")


@dataclass(frozen=True)
class Choices:
    """What one feature may become. Values come from the data, so they are valid ones."""

    values: np.ndarray
    """Coded, in order, and never missing."""
    continuous: bool = False
    """Whether the numbers between them are valid too."""
    must_change: bool = False
    """Whether the instance's own value is outside its range."""

    def nearest(self, numbers: np.ndarray) -> np.ndarray:
        above = np.searchsorted(self.values, numbers)
        low, high = (self.values.take(i, mode="clip") for i in (above - 1, above))
        return np.where(numbers - low <= high - numbers, low, high)


def choices_within(table: Table, row: Row, limits: Limits) -> tuple[dict[int, Choices], list[str]]:
    """The choices of each feature that may change; or none, and why."""
    unit_of = table.schema.unit
    free = set(range(len(table.features)) if limits.vary is None else map(unit_of, limits.vary))
    free -= set(map(unit_of, limits.frozen))
    ranged = {
        unit_of(name): _ranged(table, row, unit_of(name), allowed)
        for name, allowed in (limits.ranges or {}).items()
    }
    choices = {}
    for unit, (feature, own) in enumerate(zip(table.features, row.codes[0].tolist())):
        missing = own != own if feature.field.ordered else own == feature.missing_code
        if unit in free and unit in ranged:
            choices[unit] = ranged[unit]
        elif unit in free and not missing:
            choices[unit] = table.derived(("choices", unit), partial(_from_data, feature))
        elif unit in ranged and ranged[unit].must_change and not missing:
            name = feature.field.name
            return {}, [f"{name} lies outside its range, yet frozen or vary keeps it as it is."]
    own_codes = row.codes[0]
    choices = {u: c for u, c in choices.items() if (c.values[:2] != own_codes[u]).any()}
    why = "No feature is free to change. Ids, free text and missing values stay as they are."
    return choices, [] if choices else [why]


def is_id(feature: Feature) -> bool:
    """Only its name tells a numeric id from a quantity whose values happen to differ."""
    named = feature.field.type == "number" and ID_NAME.search(str(feature.field.name))
    return feature.opaque or bool(named and _mostly_distinct(*feature.distinct) and feature.step)


def _mostly_distinct(values: np.ndarray, counts: np.ndarray) -> bool:
    return bool(len(values) > max(20, counts[np.isfinite(values)].sum() / 2))


def _numbers(feature: Feature) -> tuple[np.ndarray, bool]:
    """The column's finite values in order, and whether it is continuous. If a sample of a long
    one is, that and the bounds stand in for it: a ladder keeps far fewer."""
    if len(feature.column) > 2 * SAMPLED_ROWS:
        rows = np.random.default_rng(0).choice(len(feature.column), SAMPLED_ROWS, replace=False)
        values, counts = np.unique(feature.column[rows], return_counts=True)
        if len(values) > MOST_VALUES and _mostly_distinct(values, counts):
            values = np.union1d(values, feature.bounds)
            return values[np.isfinite(values)], True
    values, counts = feature.distinct
    return values[np.isfinite(values)], _mostly_distinct(values, counts)


def _from_data(feature: Feature) -> Choices:
    if is_id(feature):
        return Choices(np.empty(0))
    if feature.field.ordered:
        return _ladder(feature, *_numbers(feature))
    values = feature.distinct[0]
    return Choices(values[values < feature.missing_code])


def _ladder(feature: Feature, values: np.ndarray, continuous: bool) -> Choices:
    if len(values) > MOST_VALUES:
        values = values[np.linspace(0, len(values) - 1, MOST_VALUES).round().astype(int)]
    if continuous and feature.field.type == "number" and len(values) > 1:
        # People read the changes, so a measurement moves to a round number beside it.
        rounded = storable(feature, roundest(values[:-1], values[1:]))
        values = np.unique(np.append(np.clip(rounded, values[0], values[-1]), values[-1]))
    return Choices(values, continuous)


def storable(feature: Feature, numbers: np.ndarray) -> np.ndarray:
    """The nearest numbers that the column holds exactly."""
    if feature.step:
        numbers = np.round(numbers / feature.step) * feature.step
    return (numbers.astype(np.float32).astype(float) if feature.single_precision else numbers) + 0.0


def _ranged(table: Table, row: Row, unit: int, allowed: Any) -> Choices:
    feature = table.features[unit]
    several = isinstance(allowed, Iterable) and not isinstance(allowed, str)
    items = list(allowed) if several else [allowed]
    if not feature.field.ordered:
        return _among_categories(feature, items, table.cell(row, unit, row.codes[0, unit]))
    own, numbers = row.codes[0, unit], np.array([feature.field.number(item) for item in items])
    if len(items) == 2 and not isinstance(allowed, set | frozenset | range):
        low, high = np.where(np.isnan(numbers), [-np.inf, np.inf], numbers)
        found, inside = _between(feature, low, high), low <= own <= high
    else:
        numbers = numbers[np.isfinite(numbers)]
        exact = not feature.step or np.array_equal(storable(feature, numbers), numbers)
        found = Choices(np.unique(storable(feature, numbers)) if exact else numbers[:0])
        inside = own in found.values
    if not len(found.values):
        whole = " Its values are whole." if feature.step else ""
        raise InputError(
            f"The range {allowed!r:.80} holds no value that {feature.field.name!r} can take."
            f"{whole} Give (low, high) with low ≤ high, and None for an open end."
        )
    return Choices(found.values, found.continuous, must_change=not inside)


def _between(feature: Feature, low: float, high: float) -> Choices:
    """The data's values in the range. Where the range has none, or reaches past the data, evenly
    spaced ones stand in."""
    values, continuous = _numbers(feature)
    seen = _ladder(feature, values[(low <= values) & (values <= high)], continuous)
    ends = [end for end in (low, high, *seen.values[:1], *seen.values[-1:]) if np.isfinite(end)]
    if not ends:
        return seen
    even = np.linspace(min(ends), max(ends), 33)
    even[1:-1] = roundest(even[1:-1], even[2:])
    if len(seen.values):
        even = even[(even < feature.bounds[0]) | (even > feature.bounds[1])]
    # A rounded end can fall outside, so its neighbours are offered too.
    nudge = feature.step or feature.single_precision * abs(even) * 2.0**-23
    even = storable(feature, np.concatenate([even, even - nudge, even + nudge]))
    inside = even[(low <= even) & (even <= high)]
    return Choices(np.union1d(seen.values, inside), seen.continuous)


def _among_categories(feature: Feature, items: list[Any], own: Any) -> Choices:
    by_name = {shown: value for value, shown in feature.field.labels}
    keys = [key(item) for item in items if not is_missing(item)]
    keys = [k if k in feature.codes else by_name.get(k, k) for k in keys]
    inside = any(map(is_missing, items)) if own is None else key(own) in keys
    keys = [k for k in keys if own is None or k != key(own)]
    unknown = [k for k in keys if k not in feature.codes]
    codes = np.unique([float(feature.codes[k]) for k in keys if k in feature.codes])
    if unknown or not (len(codes) or inside):
        raise InputError(
            f"ranges gives {some(unknown) or 'no category'} for {feature.field.name!r}, whose "
            f"categories in the data are {some(list(feature.codes))}. List those that it may take."
        )
    return Choices(codes, must_change=not inside)

"""Rules on a table's compact samples: checking them, and drawing values that meet them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from limpet.errors import InputError
from limpet.model.requests import Samples
from limpet.schema import Condition, Rule
from limpet.tabular.conditions import FeatureCondition, Interval, Listing, NoneOf, OneOf
from limpet.tabular.features import Feature
from limpet.tabular.fields import key
from limpet.tabular.schema import some
from limpet.tabular.table import Row, Table

CACHED_BYTES = 2**28
"""Clauses are kept for reuse until, together, they may hold this much."""
MOST_LISTED = 50_000
"""Where more rows meet a clause, drawing rows until one does is cheaper than listing them."""


@dataclass(eq=False)
class Clause:
    """A condition, ready for one feature's codes."""

    unit: int
    feature: Feature
    condition: FeatureCondition

    def __post_init__(self) -> None:
        if not self.feature.field.ordered:
            # An unseen category only ever comes from an instance, and that meets its own rule.
            self._allowed = np.append(self.feature.allowed(self.condition), True)

    def meets(self, codes: np.ndarray) -> np.ndarray:
        if self.feature.field.ordered:
            return self.condition.meets_numbers(self.feature.field, codes)
        return np.asarray(self._allowed[codes.astype(np.intp)])

    @cached_property
    def covered(self) -> np.ndarray:
        """Which rows of the data meet it."""
        return self.meets(self.feature.column)

    @cached_property
    def values(self) -> np.ndarray:
        """The data's values that meet it."""
        return np.asarray(self.feature.column[self.covered])

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.covered))

    def within(self, other: "Clause") -> bool:
        """Whether every value of the data that meets this clause meets the other."""
        return not (self.covered > other.covered).any()

    def forced(self, codes: np.ndarray, own: float, rng: np.random.Generator) -> np.ndarray:
        """`codes`, with each that breaks the condition replaced by one of the data's that meets
        it, or by the instance's `own` if there are none."""
        broken, codes = np.flatnonzero(~self.meets(codes)), codes.copy()
        codes[broken] = self._drawn(len(broken), rng) if self.count else own
        return codes

    def _drawn(self, size: int, rng: np.random.Generator) -> np.ndarray:
        if self.count <= MOST_LISTED:
            return np.asarray(self.values[(rng.random(size) * self.count).astype(int)])
        rows, length = np.empty(0, dtype=int), len(self.covered)
        while len(rows) < size:
            offered = rng.integers(length, size=size * length // self.count + 16)
            rows = np.append(rows, offered[self.covered[offered]])
        return np.asarray(self.feature.column[rows[:size]])


def clause(table: Table, condition: Condition) -> Clause:
    cache: dict[Condition, Clause] = table.derived("clauses", dict)
    found = cache.get(condition)
    if found is None:
        rows = max(len(table.data), 10_000)
        if len(cache) * (rows + 8 * min(rows, MOST_LISTED)) > CACHED_BYTES:
            cache.clear()
        unit, located = table.schema.locate(condition)
        found = cache[condition] = Clause(unit, table.features[unit], located)
    return found


def covered(table: Table, rule: Rule) -> np.ndarray:
    """Which rows of the data meet the rule."""
    meets = np.ones(len(table.data), dtype=bool)
    for condition in rule:
        meets &= clause(table, condition).covered
    return meets


def forced(
    table: Table, row: Row, rules: Sequence[Rule], rows: np.ndarray, rng: np.random.Generator
) -> list[Samples]:
    """For each rule, these `rows` of the data with each value that breaks it drawn anew."""
    base = table.rows(rows)
    # One clause for each condition, even if the cache is emptied on the way.
    distinct = {c: clause(table, c) for c in dict.fromkeys(c for rule in rules for c in rule)}
    clauses = [[distinct[condition] for condition in rule] for rule in rules]
    by_unit = defaultdict(list)
    for each in distinct.values():
        by_unit[each.unit].append(each)
    columns: dict[Clause, np.ndarray] = {}
    for unit, rivals in sorted(by_unit.items()):
        # Forcing a column that was forced by a wider clause is as fair, and changes fewer rows.
        wider = None
        for each in sorted(rivals, key=lambda each: -each.count):
            start = columns[wider] if wider and each.within(wider) else base[:, unit]
            columns[each], wider = each.forced(start, row.codes[0, unit], rng), each
    drawn = [base.copy() for _ in rules]
    for samples, rule in zip(drawn, clauses):
        for each in rule:
            samples[:, each.unit] = columns[each]
    return drawn


def arrange(table: Table, conditions: Sequence[Condition]) -> Rule:
    """One condition for each feature, in column order, in the data's own terms."""
    merged: dict[int, FeatureCondition] = {}
    for unit, condition in map(table.schema.locate, conditions):
        feature = table.features[unit]
        condition = _in_own_terms(feature, condition)
        merged[unit] = _both(feature, merged[unit], condition) if unit in merged else condition
    return tuple(merged[unit] for unit in sorted(merged))


def _in_own_terms(feature: Feature, condition: FeatureCondition) -> FeatureCondition:
    field = feature.field
    if condition.feature != field.name:
        condition = replace(condition, feature=field.name)
    if isinstance(condition, Interval):
        if not field.ordered:
            condition.meets_values([])
        bounds = [field.number(v) for v in (condition.low, condition.high) if v is not None]
        if not np.isfinite(bounds).all() or (len(bounds) == 2 and bounds[0] >= bounds[1]):
            raise InputError(
                f"No value meets {condition.to_dict()}. It means low < value ≤ high; give finite "
                "bounds with low below high, and None for an open end."
            )
    elif isinstance(condition, Listing) and field.labels:
        codes = {name: code for code, name in field.labels if name not in feature.codes}
        listed = tuple(codes.get(value, value) for value in condition.listed)
        return (OneOf if condition.allows else NoneOf)(field.name, listed, condition.takes_missing)
    return condition


def _both(feature: Feature, first: FeatureCondition, second: FeatureCondition) -> Interval:
    field = feature.field
    if not (isinstance(first, Interval) and isinstance(second, Interval)):
        raise InputError(f"The rule has two conditions on {field.name!r}. Join them into one.")
    lows = [c.low for c in (first, second) if c.low is not None]
    highs = [c.high for c in (first, second) if c.high is not None]
    low, high = (
        max(lows, key=field.number, default=None),
        min(highs, key=field.number, default=None),
    )
    both = Interval(field.name, low, high, first.missing and second.missing)
    _in_own_terms(feature, both)
    return both


def row_meeting(table: Table, conditions: Sequence[Condition]) -> Row:
    """A row that meets the rule: a real one if there is any."""
    rule = arrange(table, conditions)
    codes = table.rows(np.array([covered(table, rule).argmax()]))
    for each in (clause(table, condition) for condition in rule):
        if not len(each.values):
            known: Any = [key(value) for value in each.feature.values[:13]]
            held = some(known) if known else " to ".join(map(str, each.feature.bounds))
            raise InputError(
                f"No value in the data meets “{table.schema.describe(each.condition)}”: it holds "
                f"{held}. Correct the condition, or give an x that meets it."
            )
        if not each.meets(codes[:, each.unit])[0]:
            codes[0, each.unit] = each.values[0]
    return Row(codes, {})

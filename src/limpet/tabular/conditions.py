"""Conditions on one feature: what meets them, how they read, and their SQL."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from limpet.errors import InputError
from limpet.schema import Condition
from limpet.tabular.fields import Field, key

NO_VALUE = "1 = 0"


@dataclass(frozen=True)
class FeatureCondition(Condition):
    feature: Any

    def __str__(self) -> str:
        return self.describe(Field(self.feature, "category", ()))

    @property
    def takes_missing(self) -> bool:
        return bool(getattr(self, "missing", False))

    def meets_numbers(self, field: Field, numbers: np.ndarray) -> np.ndarray:
        """For an ordered feature's floats, NaN among them."""
        raise NotImplementedError

    def meets_values(self, values: Sequence[Any]) -> np.ndarray:
        """For categories, none of them missing."""
        raise NotImplementedError

    def describe(self, field: Field) -> str:
        raise NotImplementedError

    def sql(self, field: Field, columns: Sequence[str]) -> str:
        """The test for a value that is not NULL, on the feature's quoted columns."""
        raise NotImplementedError


@dataclass(frozen=True)
class Interval(FeatureCondition):
    """low < value ≤ high, for a number or a date."""

    low: float | str | None = None
    high: float | str | None = None
    missing: bool = False

    def meets_numbers(self, field: Field, numbers: np.ndarray) -> np.ndarray:
        meets = numbers == numbers if self.low is None else numbers > field.number(self.low)
        if self.high is not None:
            meets &= numbers <= field.number(self.high)
        return np.asarray(meets | np.isnan(numbers) if self.missing else meets)

    def meets_values(self, values: Sequence[Any]) -> np.ndarray:
        raise InputError(
            f"{self.feature!r} holds categories, which have no order. In place of low and high, "
            'list them: {"feature": ..., "values": [...]}.'
        )

    def describe(self, field: Field) -> str:
        if self.low is None and self.high is None:
            return f"{field.title} is {'anything' if self.missing else 'not missing'}"
        if self.low is None or self.high is None:
            sign, bound = ("≤", self.high) if self.low is None else (">", self.low)
            text = f"{field.title} {sign} {field.show(bound)}"
        else:
            text = f"{field.show(self.low)} < {field.title} ≤ {field.show(self.high)}"
        return f"{text} or is missing" if self.missing else text

    def sql(self, field: Field, columns: Sequence[str]) -> str:
        bounds = ((">", self.low), ("<=", self.high))
        tests = [f"{columns[0]} {op} {literal(field, v)}" for op, v in bounds if v is not None]
        return " AND ".join(tests) or f"{columns[0]} IS NOT NULL"


class Listing(FeatureCondition):
    """A condition that lists values, to allow them or to exclude them."""

    allows: ClassVar[bool]

    @property
    def listed(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def meets_numbers(self, field: Field, numbers: np.ndarray) -> np.ndarray:
        listed = np.isin(numbers, [field.number(value) for value in self.listed])
        return np.where(np.isnan(numbers), self.takes_missing, listed == self.allows)

    def meets_values(self, values: Sequence[Any]) -> np.ndarray:
        listed = set(self.listed)
        return np.array([key(value) in listed for value in values], dtype=bool) == self.allows

    def describe(self, field: Field) -> str:
        names = [_quoted(field.show(value)) for value in self.listed]
        if not self.allows and not names:
            return Interval(self.feature, missing=self.takes_missing).describe(field)
        if self.allows:
            verb = "=" if field.type == "group" and names else "is"
            return f"{field.title} {verb} {_either(names + ['missing'] * self.takes_missing)}"
        return (
            f"{field.title} is not {_either(names)}" + " (it may be missing)" * self.takes_missing
        )

    def sql(self, field: Field, columns: Sequence[str]) -> str:
        if not self.listed:
            return NO_VALUE if self.allows else f"{columns[0]} IS NOT NULL"
        if field.type != "group":
            values = ", ".join(literal(field, value) for value in self.listed)
            return f"{columns[0]} {'IN' if self.allows else 'NOT IN'} ({values})"
        hot = {value: f"{column} = 1" for (value, _), column in zip(field.labels, columns)}
        none = " AND ".join(f"{column} = 0" for column in columns)
        either = " OR ".join(hot.get(value, f"({none})") for value in self.listed)
        return f"({either})" if self.allows else f"NOT ({either})"


@dataclass(frozen=True)
class OneOf(Listing):
    """The value is among `values`. With none, and `missing`, it reads "is missing"."""

    allows = True
    values: tuple[str | bool | float, ...]
    missing: bool = False

    @property
    def listed(self) -> tuple[Any, ...]:
        return self.values


@dataclass(frozen=True)
class NoneOf(Listing):
    """The value is any but those `excluded`, even one that the data does not have."""

    allows = False
    excluded: tuple[str | bool | float, ...]
    missing: bool = False

    @property
    def listed(self) -> tuple[Any, ...]:
        return self.excluded


def _quoted(name: str) -> str:
    """In quotes where it would read as several values, or as none."""
    unclear = re.search(r"^$|^\s|\s$|,| or |^missing$", name) and not re.fullmatch(r"[\d,.]+", name)
    return f"“{name}”" if unclear else name


def _either(names: list[str]) -> str:
    if len(names) < 2:
        return names[0] if names else "nothing"
    return f"{', '.join(names[:-1])} or {names[-1]}"


def literal(field: Field, value: Any) -> str:
    """A value in SQL that SQLite and DuckDB read alike."""
    if field.unit:
        raise InputError(
            f"{field.name!r} is a duration, which has no one form in SQL. Use applies()."
        )
    if field.type == "date":
        moment = np.datetime64(int(field.number(value)), "us").item()
        return f"'{moment.isoformat(' ')}{'+00:00' * field.zoned}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, bool):
        return str(value).upper()
    text = repr(value)
    # Without an exponent DuckDB reads a decimal, and rounds it to a FLOAT column's precision.
    return (
        text if "e" in text or float(np.float32(value)) == value or value % 1 == 0 else f"{text}e0"
    )

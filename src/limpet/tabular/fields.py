"""A feature as a result remembers it, and how its values are read and written."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from limpet.errors import InputError
from limpet.model.outputs import objects
from limpet.rounding import show_number
from limpet.tabular.layout import Coded, Column, as_objects
from limpet.values import Value, encode

DURATIONS = ("timedelta64", "timedelta")
BASELINE = "(other)"
"""The value of a drop-first group in a row where no column is set."""


def is_missing(value: Any) -> bool:
    missing = value != value if isinstance(value, float) else pd.isna(value)
    return missing is True or missing is np.True_


def key(value: Any) -> Any:
    """A category as it is compared and saved. Equal for 1, 1.0 and NumPy's 1."""
    if isinstance(value, str):
        return str(value)
    plain = encode(value)
    if isinstance(plain, float) and plain.is_integer():
        return int(plain)
    return plain if isinstance(plain, str | int | float) else str(value)


@dataclass(frozen=True)
class Field(Value):
    """One feature: a column, or a group of one-hot columns.

    Its *cells* are what a record holds: a number, an ISO date, a category, or None if missing.
    Inside, dates are microseconds since 1970 in UTC.
    """

    name: Any
    type: Literal["number", "date", "category", "group"]
    positions: tuple[int, ...]
    labels: tuple[tuple[Any, ...], ...] = ()
    """(value, name to show) pairs. A group has one for each column, in order."""
    held_as: str = ""
    """For numbers and dates in a column of Python objects, what kind they were."""
    zoned: bool = False
    unit: Literal["", "days", "hours", "minutes", "seconds"] = ""
    """A duration is a number of these."""

    @property
    def ordered(self) -> bool:
        return self.type in ("number", "date")

    @property
    def title(self) -> str:
        return self.name if isinstance(self.name, str) else f"column {self.name}"

    def number(self, cell: Any) -> float:
        """One cell of an ordered feature as a float."""
        if is_missing(cell):
            return np.nan
        try:
            if self.unit and isinstance(cell, datetime.timedelta | np.timedelta64):
                return float(pd.Timedelta(cell) / pd.Timedelta(1, self.unit))
            if self.type == "number" and not isinstance(cell, str):
                return float(cell)
            if self.type == "date" and not isinstance(cell, Real):
                return float(self.numbers(pd.Series([cell], dtype=object))[0])
        except (TypeError, ValueError, OverflowError):
            pass
        raise self._mismatch(cell)

    def numbers(self, series: pd.Series) -> np.ndarray:
        """A column of an ordered feature as floats."""
        try:
            if self.unit and pd.api.types.infer_dtype(series) in DURATIONS:
                series = pd.to_timedelta(series.astype(object)) / pd.Timedelta(1, self.unit)
            if self.type == "number":
                values = series.where(series.notna()) if series.dtype == object else series
                return np.asarray(values.to_numpy(float, na_value=np.nan))
            moments = pd.to_datetime(series, utc=True, format="ISO8601").dt.tz_convert(None)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._mismatch(series.dropna().iloc[0]) from error
        # Rounding up keeps "v ≤ bound" exact for bounds of whole microseconds.
        micros = moments.dt.ceil("us").to_numpy("datetime64[us]")
        return np.where(np.isnat(micros), np.nan, micros.view("int64"))

    def categories(self, columns: Sequence[pd.Series]) -> Coded:
        """The distinct values of a column or group, and each row's code: -1 where missing."""
        if self.type == "category":
            codes, values = pd.factorize(columns[0])
            return Coded(objects(values.tolist()), codes)
        hot = np.column_stack([c.to_numpy(float, na_value=np.nan) for c in columns])
        return Coded(objects([*(value for value, _ in self.labels), BASELINE]), self.hot_codes(hot))

    def hot_codes(self, hot: np.ndarray) -> np.ndarray:
        missing, count = np.isnan(hot).all(axis=1), (hot == 1).sum(axis=1)
        invalid = ~missing & ((count > 1) | ~np.isin(hot, (0, 1)).all(axis=1))
        if invalid.any():
            raise InputError(
                f"The group {self.name!r} is not one-hot: row {invalid.argmax()} has "
                f"{hot[invalid.argmax()].tolist()}. Each row may have one 1, and 0 elsewhere. "
                "If the columns can be set together, leave them out of groups."
            )
        return np.where(missing, -1, np.where(count, hot.argmax(axis=1), hot.shape[1]))

    def cell(self, number: float) -> Any:
        """The cell of an ordered feature for a float."""
        if number != number:
            return None
        if self.type == "number":
            return int(number) if number.is_integer() and abs(number) <= 2**53 else number
        moment = pd.Timestamp(np.datetime64(int(number), "us"))
        if self.zoned:
            return moment.tz_localize("UTC").isoformat()
        return moment.date().isoformat() if moment == moment.normalize() else moment.isoformat()

    def write(self, column: Column) -> list[Column]:
        """The table's columns for this feature's floats or categories."""
        if isinstance(column, Coded):
            if self.type == "category":
                return [column]
            absent = pd.isna(column.values)
            hot = [np.where(absent, np.nan, column.values == value) for value, _ in self.labels]
            return [values[column.codes] for values in hot]
        if self.type == "date" or self.unit:
            scale = pd.Timedelta(1, self.unit or "us") / pd.Timedelta(1, "us")
            micros = np.rint(np.nan_to_num(column) * scale).astype("int64")
            micros[np.isnan(column)] = np.iinfo("int64").min  # NaT
            column = micros.view("timedelta64[us]" if self.unit else "datetime64[us]")
        if self.held_as:
            return [as_objects(column, "zoned" if self.zoned else self.held_as)]
        return [column]

    def show(self, cell: Any) -> str:
        if cell is None:
            return "missing"
        if self.type == "number":
            return f"{show_number(cell)} {self.unit}".rstrip()
        return str(dict(map(tuple, self.labels)).get(key(cell), cell))

    def _mismatch(self, cell: Any) -> InputError:
        wanted = "a number" if self.type == "number" else "a date (as text, in ISO 8601)"
        return InputError(
            f"{self.name!r} holds {self.type}s in the data, but got {cell!r:.60}. Give {wanted}, "
            "and check that the columns are in the same order as in the data."
        )

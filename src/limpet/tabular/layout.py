"""Building a table in the user's own library and dtypes."""

import datetime
import decimal
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from limpet.values import Value, live


class Coded(NamedTuple):
    """A column of categories: `values[codes]`."""

    values: np.ndarray
    codes: np.ndarray
    typed: Any = None
    """The first of `values` as `TableLayout.typed` gives them, to spare converting them again."""


Column = np.ndarray | Coded
"""Floats with NaN for missing, datetime64 in UTC with NaT, or categories."""


@dataclass(frozen=True)
class TableLayout(Value):
    """How to build a table like the user's: same library, columns and dtypes.

    A dtype widens only for a value that it cannot hold, such as a missing one among integers.
    """

    library: Literal["numpy", "pandas", "polars", "pyarrow"]
    columns: tuple[Any, ...]
    dtypes: tuple[str, ...]
    native: Any = live()
    """The library's own dtypes, with their lists of categories."""

    def build(self, columns: Sequence[Column], length: int) -> Any:
        if self.library == "numpy":
            return _build_array(columns, length, np.dtype(self.dtypes[0]))
        if self.library == "pandas":
            dtypes = self.native or map(pd.api.types.pandas_dtype, self.dtypes)
            frame = pd.DataFrame(dict(enumerate(map(_pandas, columns, dtypes))), copy=False)
            frame.columns = self._header.view()
            return frame
        build = _build_polars if self.library == "polars" else _build_arrow
        return build(dict(zip(self.columns, map(_compact, columns))), self.native)

    def typed(self, position: int, values: np.ndarray) -> Any:
        """Values that this column of the data holds, in its pandas dtype; else None."""
        return _pandas_array(values, self.native[position]) if self.library == "pandas" else None

    @cached_property
    def _header(self) -> pd.Index:
        return pd.Index(self.columns)


def _compact(column: Column) -> Column:
    """Without the categories that are not used, if they are many."""
    if isinstance(column, Coded) and len(column.values) > len(column.codes):
        return Coded(column.values[column.codes], np.arange(len(column.codes)))
    return column


def _cast(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """`values` as `dtype`, unless that would change them."""
    if dtype.kind in "iub":
        if values.dtype == object and not all(isinstance(v, int | float) for v in values):
            return values
        with np.errstate(invalid="ignore"):
            cast = (values.astype(float) if pd.isna(values).any() else values).astype(dtype)
        return cast if (cast == values).all() else values
    return values.astype(dtype.kind if dtype.kind in "USV" else dtype)


def _build_array(columns: Sequence[Column], length: int, dtype: np.dtype) -> np.ndarray:
    exact = dtype.kind in "OUSM" or (dtype.kind in "iu" and dtype.itemsize == 8)
    flat = [c.values[c.codes] if isinstance(c, Coded) else c for c in columns]
    loose = exact and any(column.dtype.kind != "f" for column in flat)
    array = np.empty((length, len(flat)), dtype=object if loose else float)
    for position, column in enumerate(flat):
        array[:, position] = column
    if dtype.kind in "iu" and loose:
        return np.array(array.tolist()) if pd.isna(array).any() else array.astype(dtype)
    return array if array.dtype == dtype else _cast(array, dtype)


def _pandas(column: Column, dtype: Any) -> Any:
    if not isinstance(column, Coded):
        array = _pandas_array(column, dtype)
    elif column.typed is not None and column.codes.max(initial=0) < len(column.typed):
        array = column.typed.take(column.codes)
    else:  # an unused value, such as the missing one, must not widen the dtype
        used, codes = np.unique(column.codes, return_inverse=True)
        array = _pandas_array(column.values[used], dtype).take(codes)
    return pd.Series(array, dtype=object) if array.dtype == object else array


def _pandas_array(values: np.ndarray, dtype: Any) -> Any:
    if values.dtype.kind == "M" and getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None):
        return pd.array(values).tz_localize("UTC").astype(dtype)
    if isinstance(dtype, np.dtype):
        return _cast(values, dtype)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories is not None:
        unseen = values[(dtype.categories.get_indexer(values) < 0) & pd.notna(values)]
        if len(unseen):
            categories = [*dtype.categories, *dict.fromkeys(unseen)]
            dtype = pd.CategoricalDtype(categories, dtype.ordered)
    try:
        return pd.array(values, dtype=dtype)
    except (TypeError, ValueError):  # a fraction among nullable integers
        return pd.array(values)


def _listed(column: Coded) -> list[Any]:
    return [None if pd.isna(value) is True else value for value in column.values]


def _build_polars(columns: Mapping[Hashable, Column], schema: Any) -> Any:
    import polars as pl

    def series(name: Any, column: Column) -> Any:
        dtype = schema[name] if schema else None
        if isinstance(column, Coded):
            built = pl.Series(name, _listed(column), strict=False).gather(column.codes)
        else:
            built = pl.Series(name, column.tolist() if column.dtype == object else column)
            built = built.fill_nan(None) if built.dtype.is_float() else built
        if getattr(dtype, "time_zone", None):
            return built.dt.replace_time_zone("UTC").cast(dtype)
        if dtype is None:
            return built
        if dtype.is_integer() and built.dtype.is_float() and (built % 1 != 0).any():
            return built
        cast = built.cast(dtype, strict=False)
        return cast if cast.null_count() == built.null_count() else built

    return pl.DataFrame([series(*item) for item in columns.items()])


def _build_arrow(columns: Mapping[Hashable, Column], like: Any) -> Any:
    import pyarrow as pa

    def array(name: Any, column: Column) -> Any:
        kind = None if like is None else like[name].type
        if isinstance(column, Coded) and isinstance(kind, pa.DictionaryType):
            # Models read a dictionary's indices, so its order must stay.
            values = _listed(column)
            words = dict.fromkeys(like[name].chunk(0).dictionary.to_pylist() + values)
            index = {word: i for i, word in enumerate(w for w in words if w is not None)}
            indices = pa.array(list(map(index.get, values)), kind.index_type).take(column.codes)
            dictionary = pa.array(list(index), kind.value_type)
            return pa.DictionaryArray.from_arrays(indices, dictionary, ordered=kind.ordered)
        if isinstance(column, Coded):
            built = pa.array(_listed(column)).take(column.codes)
        else:
            built = pa.array(column, from_pandas=True)
        try:
            return built if kind is None else built.cast(kind)
        except pa.ArrowInvalid:  # a fraction among integers
            return built

    return pa.table({name: array(name, column) for name, column in columns.items()})


def as_objects(column: np.ndarray, like: str) -> np.ndarray:
    """Numbers or dates as the Python objects that a column of dtype object held."""
    make: Any = {
        "integer": lambda value: int(value) if value.is_integer() else value,
        "decimal": lambda value: decimal.Decimal(repr(value)),
        "date": datetime.datetime.date,
        "zoned": lambda value: value.replace(tzinfo=datetime.UTC),
    }.get(like, lambda value: value)
    absent = np.nan if column.dtype.kind == "f" else None
    values = [absent if v is None or v != v else make(v) for v in column.tolist()]
    return np.fromiter(values, dtype=object, count=len(values))

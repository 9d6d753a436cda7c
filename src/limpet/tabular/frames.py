"""Reading a NumPy, pandas, polars or Arrow table."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from limpet.errors import InputError
from limpet.tabular.layout import TableLayout


class Frame:
    """Any table, read one column at a time as a pandas Series."""

    def __init__(self, data: Any) -> None:
        if hasattr(data, "tocsr"):
            raise InputError(
                f"A sparse matrix of shape {data.shape} is not supported: its columns would not "
                "make a readable rule. Use TextExplainer for text, or give the whole pipeline and "
                "its raw columns."
            )
        if isinstance(data, pd.Series | Mapping):
            several = isinstance(data, Mapping) and all(np.ndim(v) == 1 for v in data.values())
            data = pd.DataFrame(data if several else [data])
        elif isinstance(data, list | tuple) and data and isinstance(data[0], Mapping | pd.Series):
            data = pd.DataFrame(list(data))
        if not isinstance(data, pd.DataFrame | np.ndarray):
            data = nw.from_native(data, pass_through=True)
        if isinstance(data, nw.LazyFrame):
            data = data.collect()
        self.named: bool = isinstance(data, pd.DataFrame | nw.DataFrame)
        self.data: Any = data if self.named else _matrix(data)
        self.length, width = self.data.shape
        self.columns: tuple[Any, ...] = tuple(getattr(self.data, "columns", range(width)))

    def series(self, position: int) -> pd.Series:
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, position]
        if not self.named:
            return pd.Series(self.data[:, position], copy=False)
        column = self.data[self.columns[position]]
        if column.dtype.is_float() or (column.dtype.is_integer() and not column.null_count()):
            return pd.Series(column.to_numpy())
        if column.dtype in (nw.Datetime, nw.Date, nw.Duration):
            return pd.Series(column.to_numpy())
        kind = "Int64" if column.dtype.is_integer() else object
        return pd.Series(column.to_list(), dtype=kind)

    def row(self, index: int) -> Any:
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[index : index + 1]
        return self.data[index : index + 1].to_native() if self.named else self.data[index]

    def first_cells(self) -> list[Any]:
        if isinstance(self.data, pd.DataFrame):
            return list(self.data.astype(object).to_numpy()[0])
        return list(self.data.rows()[0] if self.named else self.data[0])

    def layout(self) -> TableLayout:
        if isinstance(self.data, pd.DataFrame):
            dtypes = tuple(self.data.dtypes)
            return TableLayout("pandas", self.columns, tuple(map(str, dtypes)), dtypes)
        if not self.named:
            return TableLayout("numpy", self.columns, (self.data.dtype.str,))
        if self.data.implementation.is_polars():
            return TableLayout("polars", self.columns, (), self.data.to_native().schema)
        # One row is kept, since only an array knows its dictionary.
        return TableLayout("pyarrow", self.columns, (), self.data.to_native().take([0]))


def _matrix(data: Any) -> np.ndarray:
    listed = isinstance(data, list | tuple)
    array = np.asarray(data, dtype=object if listed else None)
    if listed and all(isinstance(cell, int | float | np.number) for cell in array.flat):
        array = np.asarray(data)
    if array.ndim == 1 and array.size:
        return array[None]
    if array.ndim > 2:
        raise InputError(
            f"A table has rows and columns, but this has shape {array.shape}. For images use "
            "ImageExplainer; for sequences or several inputs, see the guide on custom domains."
        )
    if array.ndim < 2:
        raise InputError(
            f"Expected rows of a table, but got {data!r:.60}. Give a NumPy array or a pandas, "
            "polars or Arrow table of typical rows. If you have only statistics, such as means "
            "and counts, draw rows from them and give those."
        )
    return array

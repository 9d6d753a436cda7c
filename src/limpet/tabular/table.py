"""The user's data in compact form: one float for each feature of each row."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from limpet.errors import InputError
from limpet.model.outputs import objects
from limpet.model.requests import Samples, Source
from limpet.schema import Record
from limpet.tabular.fields import BASELINE, is_missing, key
from limpet.tabular.frames import Frame
from limpet.tabular.inference import column_names, infer_features
from limpet.tabular.layout import Coded, Column
from limpet.tabular.schema import TableSchema, some

T = TypeVar("T")
CALL_BYTES = 32 * 2**20
MOST_ROWS_A_CALL = 8192


@dataclass(frozen=True)
class Row:
    """One instance."""

    codes: Samples
    """(1, features)."""
    unseen: Mapping[int, Any]
    """Its categories that the data does not have, by feature."""


class Table:
    def __init__(
        self,
        data: Any,
        categorical: Any = None,
        groups: Mapping[Any, Any] | None = None,
        feature_names: Sequence[Any] | None = None,
    ) -> None:
        if callable(getattr(data, "predict", data)):
            raise InputError("The arguments look swapped. Give TabularExplainer(model, data).")
        frame = Frame(data)
        if isinstance(data, pd.Series) or (not frame.named and np.ndim(data) == 1):
            raise InputError(
                f"The data has one axis, of length {len(data)}. Give rows and columns; for a "
                "single feature, data.to_frame() or data.reshape(-1, 1)."
            )
        names = column_names(frame, feature_names)
        self.features = infer_features(frame, names, categorical, groups)
        fields = tuple(feature.field for feature in self.features)
        self.schema = TableSchema(fields, frame.layout(), names)
        self.data = np.empty((frame.length, len(fields)), order="F")
        """(rows, features), coded as `Feature` describes."""
        for unit, feature in enumerate(self.features):
            self.data[:, unit] = feature.column
            feature.column = self.data[:, unit]
        self.batch_size = int(np.clip(CALL_BYTES // (8 * len(names)), 1, MOST_ROWS_A_CALL))
        floats = not frame.named and frame.data.dtype.kind == "f"
        self._plain = floats and all(field.type == "number" for field in fields)
        """Whether compact rows are what the model takes, but for their precision."""
        self._derived: dict[Hashable, Any] = {}

    def derived(self, name: Hashable, make: Callable[[], T]) -> T:
        """Something learned from the data alone, made on first use."""
        if name not in self._derived:
            self._derived[name] = make()
        result: T = self._derived[name]
        return result

    def rows(self, indices: np.ndarray) -> Samples:
        return np.ascontiguousarray(self.data[indices])

    def read(self, x: Any) -> Row:
        """A Series, a dict, a sequence of values or a table of one row."""
        cells = self.cells(x)
        codes, unseen = np.empty((1, len(self.features))), {}
        for unit, feature in enumerate(self.features):
            field, cell = feature.field, cells[feature.field.positions[0]]
            if field.ordered:
                number = field.number(cell)
                codes[0, unit] = np.float32(number) if feature.single_precision else number
                continue
            if field.type == "group":
                hot = pd.Series([cells[p] for p in field.positions], dtype="Float64")
                choices = [*(value for value, _ in field.labels), BASELINE, None]
                cell = choices[field.hot_codes(hot.to_numpy(float, na_value=np.nan)[None])[0]]
            if is_missing(cell):
                codes[0, unit] = feature.missing_code
            elif not feature.opaque and key(cell) in feature.codes:
                codes[0, unit] = feature.codes[key(cell)]
            else:
                self.check_kind(unit, cell)
                codes[0, unit] = feature.unseen_code
                unseen[unit] = cell.item() if isinstance(cell, np.generic) else cell
        return Row(codes + 0.0, unseen)

    def check_kind(self, unit: int, cell: Any) -> None:
        """Text among codes, or a code among texts, is a mistake and not a new category."""
        feature = self.features[unit]
        known = [key(value) for value in (*feature.values[:1], *feature.values[-1:])]
        if known and isinstance(key(cell), str) not in {isinstance(value, str) for value in known}:
            raise InputError(
                f"{feature.field.name!r} holds values such as {known[0]!r:.40} in the data, but "
                f"got {cell!r:.40}. Give the row in the same form and column order as the data."
            )

    def cells(self, x: Any) -> list[Any]:
        if x is None or np.isscalar(x):
            raise InputError(f"x cannot be {x!r:.60}. Give the row itself, such as data.iloc[0].")
        columns: Sequence[Any] | int
        if isinstance(x, pd.Series | Mapping):
            columns = list(x.keys())
            cells = list(x.values()) if isinstance(x, Mapping) else x.tolist()
        else:
            frame = Frame(x)
            if frame.length != 1:
                raise InputError(
                    f"Expected one row, but got {frame.length}. Pick one, or explain them all "
                    "with anchor_many() or surrogate_many()."
                )
            columns, cells = (
                frame.columns if frame.named else len(frame.columns),
                frame.first_cells(),
            )
        positions = self.schema.positions_in(columns, range(len(self.schema.names)))
        if not isinstance(columns, int) and len(columns) > len(positions):
            extra = [name for position, name in enumerate(columns) if position not in positions]
            raise InputError(
                f"The row has columns that the data does not: {some(extra)}. Drop them, so that "
                "it holds only what the model takes."
            )
        return [cells[position] for position in positions]

    def build(self, parts: Sequence[tuple[Row, Samples]]) -> Any:
        """One table in the user's type, from the samples around several instances."""
        if self._plain:
            rows = np.concatenate([part for _, part in parts])
            return np.ascontiguousarray(rows, dtype=self.schema.layout.dtypes[0])
        samples = np.concatenate([part for _, part in parts]).T.copy()
        owner = np.repeat(np.arange(len(parts)), [len(part) for _, part in parts])
        unseen = {unit for row, _ in parts for unit in row.unseen}

        def column(unit: int) -> Column:
            feature = self.features[unit]
            if feature.field.ordered:
                return np.asarray(samples[unit])
            codes = samples[unit].astype(np.intp)
            if unit not in unseen:
                return Coded(feature.pool, codes, self._typed(unit))
            values = feature.pool[np.minimum(codes, feature.missing_code)]
            own = codes == feature.unseen_code
            values[own] = objects([row.unseen.get(unit) for row, _ in parts])[owner[own]]
            return Coded(values, np.arange(len(codes)))

        return self.schema.build(list(map(column, range(len(samples)))), len(owner))

    def _typed(self, unit: int) -> Any:
        def convert() -> Any:
            feature = self.features[unit]
            if feature.field.type == "group":
                return None
            held = feature.pool[: int(feature.column.max()) + 1]
            return self.schema.layout.typed(feature.field.positions[0], held)

        return self.derived(("typed", unit), convert)

    def cell(self, row: Row, unit: int, code: float) -> Any:
        feature = self.features[unit]
        if feature.field.ordered:
            return feature.field.cell(code)
        if code < feature.missing_code:
            return feature.values[int(code)]
        return None if code == feature.missing_code else row.unseen[unit]


class TableSource(Source):
    """Samples around one row. The base of every generator's draws on tables."""

    def __init__(self, table: Table, row: Row) -> None:
        self.table, self.row = table, row
        self.schema, self.instance, self.batch_size = table.schema, row.codes, table.batch_size

    def inputs(self, samples: Samples) -> Any:
        return self.table.build([(self.row, samples)])

    def join(self, parts: Sequence[tuple[Any, Samples]]) -> Any:
        return self.table.build([(source.row, samples) for source, samples in parts])

    def records(self, samples: Samples) -> tuple[Record, ...]:
        records = samples.tolist()
        # Only a number can be a fraction, and a fraction is its own cell.
        for index, unit in np.argwhere(~(samples > np.floor(samples))).tolist():
            records[index][unit] = self.table.cell(self.row, unit, records[index][unit])
        return tuple(map(tuple, records))

    def outside(self) -> list[str]:
        """A note if the instance lies outside the data, where no claim reaches."""
        names = [
            feature.field.name
            for unit, (feature, code) in enumerate(zip(self.table.features, self.instance[0]))
            if (feature.field.ordered and (code < feature.bounds[0] or code > feature.bounds[1]))
            or (unit in self.row.unseen and not feature.opaque)
        ]
        if not names:
            return []
        return [
            f"This row lies outside the range of the data in {', '.join(map(str, names))}. "
            "The explanation rests on the data, and may not reach that far."
        ]

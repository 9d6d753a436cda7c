"""What a result knows of its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from limpet.errors import InputError
from limpet.model.outputs import objects
from limpet.schema import Condition, Record, Rule, Schema
from limpet.tabular.conditions import NO_VALUE, FeatureCondition
from limpet.tabular.features import DAY
from limpet.tabular.fields import Field, key
from limpet.tabular.frames import Frame
from limpet.tabular.layout import Coded, Column, TableLayout


@dataclass(frozen=True)
class TableSchema(Schema):
    """A record has one cell for each field."""

    noun = "row"
    fields: tuple[Field, ...]
    layout: TableLayout
    names: tuple[Any, ...]
    """The columns' names: the table's own, or `feature_names`."""

    @cached_property
    def _units(self) -> dict[Any, int]:
        return {field.name: unit for unit, field in enumerate(self.fields)}

    def unit(self, feature: Any) -> int:
        """The place of a feature, given by its name or its column's position."""
        if isinstance(feature, str | int | float | tuple | np.generic) and feature in self._units:
            return self._units[feature]
        for unit, field in enumerate(self.fields):
            if isinstance(feature, int | np.integer) and field.positions == (feature,):
                return unit
        raise InputError(
            f"The table has no feature {feature!r}. Its features are {some(list(self._units))}."
        )

    def locate(self, condition: Condition) -> tuple[int, FeatureCondition]:
        if not isinstance(condition, FeatureCondition):
            raise InputError(f'{condition.to_dict()} is not about a table: it needs a "feature".')
        return self.unit(condition.feature), condition

    def build(self, features: Sequence[Column], length: int) -> Any:
        """A table in the user's type, from the floats or categories of each feature."""
        columns: list[Any] = [None] * len(self.names)
        for field, feature in zip(self.fields, features):
            for position, column in zip(field.positions, field.write(feature)):
                columns[position] = column
        return self.layout.build(columns, length)

    def inputs(self, records: Sequence[Record]) -> Any:
        def feature(unit: int, field: Field) -> Column:
            cells = [record[unit] for record in records]
            if field.ordered:
                return np.array([field.number(cell) for cell in cells], dtype=float)
            values = objects([np.nan if cell is None else cell for cell in cells])
            return Coded(values, np.arange(len(cells)))

        return self.build([feature(*item) for item in enumerate(self.fields)], len(records))

    def single(self, record: Record) -> Any:
        return self.inputs([record])

    def describe(self, condition: Condition) -> str:
        unit, located = self.locate(condition)
        return located.describe(self.fields[unit])

    def positions_in(self, columns: Sequence[Any] | int, wanted: Sequence[int]) -> list[int]:
        """Where the `wanted` columns are in another table, given its names or only its width."""
        if not isinstance(columns, int):
            place = {name: position for position, name in enumerate(columns)}
            for names in (self.layout.columns, self.names):
                if all(names[position] in place for position in wanted):
                    return [place[names[position]] for position in wanted]
            if self.layout.library != "numpy" or self.names != default_names(len(self.names)):
                lacking = [self.names[p] for p in wanted if self.names[p] not in place]
                raise InputError(
                    f"The input lacks the columns {some(lacking)}; it has {some(columns)}. "
                    "Give it the same columns as the data."
                )
            columns = len(columns)
        if columns != len(self.names):
            raise InputError(
                f"The input has {columns} columns, but the data has {len(self.names)}: "
                f"{some(self.names)}. Give one value for each, in that order."
            )
        return list(wanted)

    def read(self, frame: Frame, field: Field) -> Column:
        """One feature of another table."""
        found = frame.columns if frame.named else len(frame.columns)
        columns = [frame.series(p) for p in self.positions_in(found, field.positions)]
        return field.numbers(columns[0]) if field.ordered else field.categories(columns)

    def applies(self, rule: Rule, xs: Any) -> np.ndarray:
        frame = Frame(xs)
        meets = np.ones(frame.length, dtype=bool)
        for unit, condition in map(self.locate, rule):
            column = self.read(frame, self.fields[unit])
            if isinstance(column, Coded):
                known = condition.meets_values(column.values.tolist())
                meets &= np.append(known, condition.takes_missing)[column.codes]
            else:
                meets &= condition.meets_numbers(self.fields[unit], column)
        return meets

    def to_sql(self, rule: Rule) -> str:
        tests = []
        for unit, condition in map(self.locate, rule):
            field = self.fields[unit]
            names = self.names if self.layout.library == "numpy" else self.layout.columns
            columns = ['"' + str(names[p]).replace('"', '""') + '"' for p in field.positions]
            test = condition.sql(field, columns)
            if condition.takes_missing:
                null = f"{columns[0]} IS NULL"
                test = null if test == NO_VALUE else f"({test} OR {null})"
            tests.append(test)
        return " AND ".join(tests) or "1 = 1"

    def terms(self, instance: Record, xs: Any) -> np.ndarray:
        """A number as it is and a date in days, NaN where missing. For a category, and for a value
        that the instance lacks, 1 where the row is like the instance."""
        frame = Frame(xs)

        def term(field: Field, cell: Any) -> np.ndarray:
            column = self.read(frame, field)
            if not isinstance(column, Coded):
                unit = DAY if field.type == "date" else 1
                return pd.isna(column) if cell is None else column / unit
            same = [cell is not None and key(value) == key(cell) for value in column.values]
            return np.array([*same, cell is None])[column.codes]

        return np.column_stack(list(map(term, self.fields, instance))).astype(float)

    def caption(self, instance: Record, term: int, name: Any) -> str:
        field, cell = self.fields[term], instance[term]
        if isinstance(cell, float) and field.type == "number":
            cell = float(f"{cell:.6g}")
        return f"{name} is missing" if cell is None else f"{name} = {field.show(cell)}"

    def term_unit(self, term: int) -> str:
        field = self.fields[term]
        return "day" if field.type == "date" else (field.unit or "unit").removesuffix("s")

    def show_term(self, term: int, value: float) -> str:
        field = self.fields[term]
        return field.show(field.cell(value * DAY if field.type == "date" else value))


def default_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(width))


def some(names: Sequence[Any]) -> str:
    """A list for an error message."""
    return ", ".join(map(repr, names[:12])) + (f" and {len(names) - 12} more" * (len(names) > 12))

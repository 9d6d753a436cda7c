"""From the user's table and options to its features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from limpet.errors import InputError
from limpet.model.outputs import objects
from limpet.tabular.features import Feature
from limpet.tabular.fields import DURATIONS, Field, key
from limpet.tabular.frames import Frame
from limpet.tabular.schema import default_names, some

MOST_COLUMNS = 10_000
MOST_CELLS = 500_000_000
NUMBERS = ("integer", "integer-na", "floating", "mixed-integer-float", "decimal")
UNITS: tuple[Any, ...] = ("days", "hours", "minutes")
DATES = ("datetime64", "datetime", "date")


def column_names(frame: Frame, feature_names: Sequence[Any] | None) -> tuple[Any, ...]:
    width = len(frame.columns)
    if not frame.length or not width:
        raise InputError(
            f"The data is empty: {frame.length} rows and {width} columns. Give typical rows, "
            "such as the model's training set."
        )
    if width > MOST_COLUMNS or width * frame.length > MOST_CELLS:
        raise InputError(
            f"The data has {frame.length:,} rows and {width:,} columns; the limits are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. Give a sample of the rows, or "
            "the whole pipeline and its raw columns."
        )
    names = frame.columns if frame.named else default_names(width)
    if feature_names is not None:
        names = tuple(map(key, feature_names))
    if len(names) != width:
        raise InputError(
            f"feature_names has {len(names)} names, but the data has {width} columns. "
            "Give one for each column, in order."
        )
    _refuse_repeats([*names])
    return names


def infer_features(
    frame: Frame, names: Sequence[Any], categorical: Any, groups: Mapping[Any, Any] | None
) -> list[Feature]:
    """The features in the order of their first columns."""
    place = {name: position for position, name in enumerate(names)}

    def position(column: Any, option: str) -> int:
        if column in place:
            return place[column]
        if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
            return int(column) % len(names)
        raise InputError(
            f"{option} names the column {column!r}, which the data does not have. "
            f"Give a position, or one of {some(names)}."
        )

    if isinstance(categorical, str | int):
        categorical = [categorical]
    if not isinstance(categorical, Mapping):
        categorical = dict.fromkeys(() if categorical is None else categorical, ())
    if not isinstance(groups, Mapping | None):
        raise InputError('groups maps names to columns: {"pet": ["pet_cat", "pet_dog"]}.')
    declared = {position(column, "categorical"): shown for column, shown in categorical.items()}
    grouped = {
        name: tuple(position(column, "groups") for column in columns)
        for name, columns in (groups or {}).items()
    }
    taken = Counter(p for positions in grouped.values() for p in positions)
    if not all(grouped.values()) or max(taken.values(), default=1) > 1:
        raise InputError("Each of groups needs columns, and a column can be in one group only.")
    features = [_group(frame, name, positions, names) for name, positions in grouped.items()]
    features += [
        _single(frame.series(p), name, p, declared.get(p))
        for p, name in enumerate(names)
        if p not in taken
    ]
    _refuse_repeats([feature.field.name for feature in features])
    return sorted(features, key=lambda feature: min(feature.field.positions))


def _refuse_repeats(names: list[Any]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one feature is named {some(repeated)}. Rename them apart.")


def _single(series: pd.Series, name: Any, position: int, shown: Any) -> Feature:
    kind = pd.api.types.infer_dtype(series, skipna=True)
    # Past 2**53 a float would change an integer. Such numbers are ids, and stay as they are.
    huge = kind == "integer" and max(series.dropna().max(), -int(series.dropna().min())) > 2**53
    if shown is not None or huge or kind not in NUMBERS + DATES + DURATIONS:
        pairs = (
            shown.items()
            if isinstance(shown, Mapping)
            else enumerate([] if shown is None else shown)
        )
        labels = tuple((key(code), str(label)) for code, label in pairs)
        return _categories(Field(name, "category", (position,), labels), [series])
    held_as = kind if series.dtype == object else ""
    zoned = kind in DATES and any(getattr(v, "tzinfo", None) for v in series.dropna().head(1))
    field = Field(name, "date" if kind in DATES else "number", (position,), (), held_as, zoned)
    if kind in DURATIONS:
        larger = [replace(field, unit=unit) for unit in UNITS]
        whole = (each for each in larger if not np.nansum(each.numbers(series) % 1))
        field = next(whole, replace(field, unit="seconds"))
    single = str(series.dtype).lower().startswith(("float32", "float16", "float["))
    return Feature(field, field.numbers(series), single_precision=single)


def _group(frame: Frame, name: Any, positions: tuple[int, ...], names: Sequence[Any]) -> Feature:
    def shown(column: Any) -> str:
        return str(column).removeprefix(str(name)).lstrip("_=:.- ") or str(column)

    labels = tuple((key(names[p]), shown(names[p])) for p in positions)
    columns = [frame.series(p) for p in positions]
    for position, column in zip(positions, columns):
        if pd.api.types.infer_dtype(column, skipna=True) not in (*NUMBERS, "boolean"):
            raise InputError(
                f"The group {name!r} needs columns of 0 and 1, but {names[position]!r} holds "
                f"{column.dtype}. A column of categories needs no group."
            )
    return _categories(Field(name, "group", positions, labels), columns)


def _categories(field: Field, columns: list[pd.Series]) -> Feature:
    values, codes, _ = field.categories(columns)
    # Sorted, so that a table gives the same codes whichever library holds it.
    keys = [(isinstance(k, str), k) for k in map(key, values)]
    order = np.array(sorted(range(len(values)), key=keys.__getitem__), dtype=int)
    recode = np.append(np.argsort(order), len(values))
    missing = codes < 0
    marker = np.nan
    if missing.any() and columns[0].dtype == object:
        marker = columns[0].iloc[int(missing.argmax())]
    return Feature(field, recode[codes].astype(float), objects(values[order]), marker)

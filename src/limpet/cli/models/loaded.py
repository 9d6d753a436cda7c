"""What every loader returns, and the parts that they share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from limpet.cli.tables import Features
from limpet.errors import InputError
from limpet.model.outputs import Task

Noun = Literal["row", "text", "image"]


@dataclass(frozen=True)
class LoadedModel:
    """An estimator or a callable for an explainer, with what its file says about it."""

    model: Any
    features: Features = field(default_factory=Features)
    task: Task | None = None
    reads: Noun | None = None
    """The kind of input, where it is neither unknown nor told by `features`."""


@contextmanager
def unreadable(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a bad file into a one-line error."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load it as {kind} ({type(error).__name__}: {cause}).") from error


def named(batch: Any, features: Features) -> pd.DataFrame:
    """A batch under the model's own names for its columns, if it has any."""
    frame = pd.DataFrame(batch)
    return frame.set_axis(features.names, axis=1) if features.names else frame


def as_numbers(column: pd.Series) -> np.ndarray:
    """A column as floats, for a model that takes nothing else."""
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    if len(others := column[numbers.isna() & column.notna()]):
        raise InputError(
            f"The model takes numbers in column {column.name!r}, not {others.iloc[0]!r}. Give "
            "the data as the model was trained on it, or save the model with its preprocessing."
        )
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def as_category(column: pd.Series, categories: list[Any]) -> pd.Categorical:
    """A column in the model's own codes. A category that it does not know is missing."""
    codes = pd.Index(categories, dtype=object).get_indexer(column.astype(object))
    return pd.Categorical.from_codes(codes, categories)

"""The terms of a surrogate: the neighbourhood's own, or those of the user's `transform`."""

from collections.abc import Callable, Hashable
from typing import Any

import narwhals as nw
import numpy as np

from limpet.errors import InputError
from limpet.model.requests import Samples
from limpet.surrogates.neighbourhood import Neighbourhood

Transform = Callable[[Any], Any]


class Terms:
    """Turns samples into terms. With a transform, the first samples settle what they are."""

    def __init__(self, neighbourhood: Neighbourhood, transform: Transform | None) -> None:
        self.neighbourhood, self.transform = neighbourhood, transform
        self.names: tuple[Hashable, ...] = () if transform else neighbourhood.names
        self.binary = neighbourhood.binary
        self.one_scale = neighbourhood.one_scale and transform is None

    def of(self, samples: Samples) -> np.ndarray:
        source = self.neighbourhood
        if self.transform is None:
            return source.terms(samples)
        parts, first = [], not self.names
        for start in range(0, len(samples), source.batch_size):
            batch = samples[start : start + source.batch_size]
            self.names, terms = transformed(self.transform, source.inputs(batch), self.names)
            if len(terms) != len(batch):
                raise InputError(
                    f"transform was given {len(batch)} inputs and returned {len(terms)} rows. It "
                    "gets a batch, as the model does, and must return one row for each input."
                )
            parts.append(terms)
        terms = np.concatenate(parts)
        if first:
            self.binary = ((terms == 0) | (terms == 1)).all(axis=0)
        return terms


def transformed(
    transform: Transform, batch: Any, names: tuple[Hashable, ...]
) -> tuple[tuple[Hashable, ...], np.ndarray]:
    """The names and values of a batch's terms. `names` are those of earlier batches, if any."""
    answer = transform(batch)
    table = nw.from_native(answer, eager_only=True, pass_through=True)
    named = isinstance(table, nw.DataFrame)
    try:
        values = table.to_numpy() if named else answer
        terms = np.array(values.toarray() if hasattr(values, "toarray") else values, dtype=float)
        terms = terms.reshape(len(terms), -1)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"transform must return a table or an array of numbers, one row for each input: {error}"
        ) from error
    found = tuple(table.columns if named else (f"t{place}" for place in range(terms.shape[1])))
    if not found or (names and found != names):
        raise InputError(
            "transform must return the same columns for every batch, and at least one. If it "
            "learns its columns from the batch, fit it on your data first."
        )
    return found, terms


def offsets_from(origin: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """A term that has no value counts as unchanged."""
    offsets = terms - origin
    unknown = ~np.isfinite(offsets)
    if unknown.any():
        offsets[unknown] = 0.0
    return np.asarray(offsets)

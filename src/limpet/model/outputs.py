"""A model's answers: made into arrays, checked, and read as decisions and scores."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from limpet.errors import InputError, ModelOutputError
from limpet.rounding import show_number

Task = Literal["classification", "regression", "multilabel", "structured"]


@dataclass(frozen=True)
class Classes:
    """The model's labels, where known, and the user's names for them."""

    labels: tuple[Any, ...] | None = None
    names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.labels and self.names and len(self.labels) != len(self.names):
            raise InputError(
                f"class_names has {len(self.names)} names, but the model has {len(self.labels)} "
                "classes. Give one name for each, in the model's own order."
            )
        for label, name in zip(self.labels or (), self.names or ()):
            if name != label and isinstance(label, str) and name in (self.labels or ()):
                raise InputError(
                    f"class_names would show the model's class {label!r} as {name!r}, which is "
                    f"another of its classes. Keep its own order: {list(self.labels or ())}."
                )

    def name(self, label: Any) -> str:
        if self.names and self.labels and label in self.labels:
            return self.names[self.labels.index(label)]
        if self.names and not self.labels and isinstance(label, int | float):
            if label not in range(len(self.names)):
                raise InputError(
                    f"The model predicted {label!r}, but class_names has {len(self.names)} names. "
                    "Give one for each of the labels 0, 1, 2 and so on."
                )
            return self.names[int(label)]
        return str(label)

    def match(self, label: Any, name: str) -> Any:
        """This model's label for a class of another model. Positions would match anything."""
        if self.names and name in self.names:
            return self.find(name)
        if not self.labels or label in self.labels:
            return label
        if name in self.labels:
            return name
        known = ", ".join(map(repr, (self.names or self.labels)[:20]))
        raise InputError(
            f"The rule concludes {name!r}, but this model's classes are {known}. Give it "
            "class_names that include the rule's, or say which is meant with prediction=."
        )

    def find(self, wanted: Any) -> Any:
        """The model's own label for a label, a name or a position."""
        if self.labels and wanted in self.labels:
            return self.labels[self.labels.index(wanted)]
        if self.names and wanted in self.names:
            position = self.names.index(wanted)
            return self.labels[position] if self.labels else position
        if not self.labels:
            return wanted
        if isinstance(self.labels[0], str) and wanted in range(len(self.labels)):
            return self.labels[wanted]
        known = ", ".join(map(repr, (self.names or self.labels)[:20]))
        raise InputError(f"The model has no class {wanted!r}. Choose one of {known}.")


@dataclass(frozen=True)
class Outputs:
    """The model's answers to one request."""

    task: Task
    raw: np.ndarray
    """As the model gave them, one entry for each input."""
    decisions: np.ndarray
    """Labels, numbers or objects; for a multi-label task, one column of booleans a label."""
    scores: np.ndarray | None
    """One column a class, where the model gave them."""
    classes: Classes
    threshold: float | None = None

    def __len__(self) -> int:
        return len(self.raw)

    def __getitem__(self, rows: Any) -> "Outputs":
        scores = None if self.scores is None else self.scores[rows]
        raw, decisions = self.raw[rows], self.decisions[rows]
        return Outputs(self.task, raw, decisions, scores, self.classes, self.threshold)

    def decision(self, row: int = 0) -> Any:
        """One decision as a plain Python value."""
        return plain(self.decisions[row])

    def notes(self, threshold: float | None) -> list[str]:
        """Which of two classes the user's `threshold` is for: the order is easily mistaken."""
        if threshold is None or self.task != "classification" or not self.classes.labels:
            return []
        return [on_threshold(self.classes.name(self.classes.labels[-1]), threshold)]


def on_threshold(name: str, threshold: float) -> str:
    least = show_number(threshold)
    return f"The model predicts {name} wherever its score for {name} is {least} or more."


def plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    return tuple(map(plain, value)) if isinstance(value, list | tuple) else value


def objects(items: Any) -> np.ndarray:
    """A 1-D array of whatever `items` holds, with no guessing of further axes."""
    return np.fromiter(items, dtype=object, count=len(items))


def as_array(answer: Any, count: int) -> np.ndarray:
    """A checked copy of the model's answer for `count` inputs, with one entry for each."""
    array = stack(answer) if isinstance(answer, list | tuple) else np.array(_from_tensor(answer))
    if array.dtype == object and array.ndim and not isinstance(answer, list | tuple):
        array = stack(array.tolist()) if array.ndim == 1 else array
    if count == 1 and array.dtype != object and array.shape[:1] != (1,) and array.ndim < 2:
        array = array[None]  # the model squeezed its batch of one
    if array.shape[:1] != (count,):
        found = f"shape {array.shape}" if array.ndim else f"one {type(answer).__name__}"
        raise ModelOutputError(
            f"The model was given {count} inputs and returned {found}; expected shape ({count},) "
            f"or ({count}, classes). It must answer for each input of a batch. If it takes one at "
            "a time, wrap it: lambda batch: [model(x) for x in batch]."
        )
    _refuse_gaps(array)
    return array


def _from_tensor(answer: Any) -> Any:
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu()
        return (answer.double() if answer.is_floating_point() else answer).numpy()
    if np.ma.is_masked(answer):
        return np.where(answer.mask, None, answer.data)
    return answer.toarray() if hasattr(answer, "toarray") else answer


def stack(items: Sequence[Any]) -> np.ndarray:
    """Outputs as numbers if they are, and otherwise as objects. It shares no memory with them."""
    kinds = set(map(type, items))
    if kinds == {str}:
        return objects(items)
    if not kinds <= {bool, int, float}:
        items = [_from_tensor(item) for item in items]
    with suppress(ValueError, TypeError):  # ragged
        if (array := np.array(items)).dtype.kind in "biuf":
            return array
    return objects(_copied(list(items)))


def _copied(item: Any) -> Any:
    """A model may fill the same lists, dicts and arrays again in its next call."""
    if type(item) is list:
        return [_copied(each) for each in item]
    if type(item) is dict:
        return {key: _copied(each) for key, each in item.items()}
    if isinstance(item, np.ndarray | set):
        return item.copy()
    return item.detach().clone() if hasattr(item, "detach") else item


def concatenate(arrays: Sequence[np.ndarray]) -> np.ndarray:
    if len({array.shape[1:] for array in arrays}) == 1:
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return np.concatenate([objects(array) for array in arrays])


def _refuse_gaps(array: np.ndarray) -> None:
    """Among several scores, an infinite one is a log-probability of zero or a masked logit."""
    if array.dtype.kind == "f" and array[:1].size == 1:
        gaps = ~np.isfinite(array)
    else:
        gaps = pd.isna(array)
    if gaps.any():
        count = gaps.reshape(len(array), -1).any(axis=1).sum()
        raise ModelOutputError(
            f"The model returned NaN, infinity or None for {count} of {len(array)} inputs. It must "
            "give an answer for every input, including those with missing values or unusual "
            "combinations: add an imputer to the pipeline, or handle them in a wrapper."
        )

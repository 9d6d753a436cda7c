"""Which number a surrogate explains."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.errors import InputError, ModelOutputError
from limpet.model.outputs import Outputs, plain
from limpet.model.parts import At, Function, Part
from limpet.model.targets import Between, Label, Same, Target
from limpet.values import Value


@dataclass(frozen=True)
class Score(Value):
    """One number for each of the model's outputs."""

    target: Target
    description: str
    """What the number is: "the score for virginica"."""
    label: Any = None
    graded: bool = True
    """False if the model only says yes or no, which counts as 1 or 0."""
    decision: str | None = None
    """The name of the class that the model decides on, where that is another."""

    def of(self, outputs: Outputs) -> np.ndarray:
        scores = np.asarray(self.target.score(outputs), dtype=float)
        if not np.isfinite(scores).all():
            raise ModelOutputError(
                f"The model gave infinite values as {self.description}, so no local model fits "
                "them. Give a model that returns probabilities, or clip its scores."
            )
        return scores


@dataclass(frozen=True)
class Amount(Target):
    """An output that is itself a number."""

    def score(self, outputs: Outputs) -> np.ndarray:
        return Between(0).score(outputs)


def choose_score(own: Outputs, decision: Any, label: Any, target: Target) -> Score:
    """`own` is the output for the instance, and `decision` what the model decides for it."""
    if isinstance(target, Label):
        label, target = target.label, Same()
    if target != Same():
        return _of_target(own, target)
    if own.task == "multilabel":
        return _of_one_label(own, label)
    if own.task == "structured":
        raise InputError(
            f"The model returns a structure, such as {own.decision()!r:.60}, and a surrogate "
            "explains one number. Give target=: a function from one output to a score, or "
            "limpet.targets.At(position)."
        )
    if own.task == "regression" and label is None:
        return Score(Amount(), "the model's output")
    bound: Any = Label(decision if label is None else label).bind(own)
    graded = own.scores is not None
    other = None if bound.label == decision else own.classes.name(decision)
    return Score(bound, _describe(bound.name, graded), bound.label, graded, other)


def _describe(name: str, graded: bool) -> str:
    return f"the score for {name}" if graded else f"whether the model predicts {name}"


def _of_one_label(own: Outputs, label: Any) -> Score:
    """The label's own score, whether or not it is among the decisions; by default the highest."""
    labels, graded = own.classes.labels or (), own.raw.dtype.kind == "f"
    label = labels[own.raw[0].argmax()] if label is None else own.classes.find(plain(label))
    description = _describe(own.classes.name(label), graded)
    return Score(At(labels.index(label), Label(True)), description, label, graded)


def _of_target(own: Outputs, target: Target) -> Score:
    bound, reduced, inner = target.bind(own), own, target
    if isinstance(target, Part):
        reduced, inner = target.select(own), target.target
    if isinstance(target, Function) and inner == Same() and _is_number(reduced.decision()):
        counted = Function(target.name, Amount(), target.function)
        return Score(counted, f"the value of {target.name}")
    if isinstance(getattr(bound, "target", bound), Between):
        place = f" at position {target.position}" if isinstance(target, At) else ""
        return Score(bound, f"the model's output{place}")
    if reduced.scores is not None and isinstance(getattr(bound, "target", bound), Label):
        return Score(bound, f"the score with which the model {bound.describe()}")
    return Score(bound, f"whether the model {bound.describe()}", graded=False)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)

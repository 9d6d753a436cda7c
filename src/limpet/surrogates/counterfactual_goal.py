"""Where a counterfactual should land."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.errors import InputError
from limpet.model.outputs import Outputs, plain
from limpet.model.parts import At, as_target
from limpet.model.targets import Between, Label, Same, Target


@dataclass(frozen=True)
class Not(Target):
    """For counterfactuals: any output that misses `target`. `Not(At(2))` changes position 2."""

    target: Target = Same()

    def needs_typical(self, own: Outputs) -> bool:
        return self.target.needs_typical(own)

    def bind(self, own: Outputs, typical: Outputs | None = None) -> Target:
        return Not(self.target.bind(own, typical))

    def holds(self, outputs: Outputs) -> np.ndarray:
        return np.asarray(~self.target.holds(outputs))

    def margin(self, outputs: Outputs) -> np.ndarray | None:
        margin = self.target.margin(outputs)
        return None if margin is None else -margin

    def describe(self) -> str:
        return f"no longer {self.target.describe()}"


def goal(to: Any, own: Outputs) -> Target:
    """The `to` argument as a target that the instance's own output misses."""
    target = _as_target(to, own)
    if target.needs_typical(own):
        raise InputError(
            f"The model predicts a number (here {prediction_name(own)}), so say where it should "
            "land: to=(low, high), with None for an open end. If the number is a class's score, "
            "give the explainer threshold=."
        )
    target = target.bind(own)
    if target.holds(own)[0]:
        raise InputError(
            f"For this input the model already {target.describe()}, so nothing needs to change. "
            "Give as `to` where it should land instead."
        )
    return target


def _as_target(to: Any, own: Outputs) -> Target:
    if to is None:
        return Not()
    if isinstance(to, Target) or callable(to):
        return as_target(to)
    to = plain(list(to) if isinstance(to, tuple) else to)
    if own.task == "regression" and isinstance(to, tuple) and len(to) == 2:
        if not all(isinstance(end, int | float | None) for end in to):
            raise InputError(f"to cannot be {to!r}. Give two numbers, or None for an open end.")
        return Between(*to)
    if own.task == "multilabel" and not isinstance(to, tuple):
        return At((own.classes.labels or ()).index(own.classes.find(to)), Label(True))
    return Label(to)


def prediction_name(output: Outputs) -> str:
    """One output as people read it."""
    decision = output.decision()
    if output.task == "regression":
        return f"{decision:,.6g}" if abs(decision) < 1e5 else f"{decision:,.0f}"
    if output.task == "structured":
        return f"{decision!s:.200}"
    return Same().bind(output).describe().removeprefix("predicts ")

"""Targets on one part of a structured output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from limpet.errors import InputError
from limpet.model.outputs import Classes, Outputs, as_array, objects, plain, stack
from limpet.model.reading import Reading, two_sided
from limpet.model.targets import Label, Same, Target
from limpet.values import live


class Part(Target):
    """Reduces each output, and puts the result to another target."""

    target: Target

    def select(self, outputs: Outputs) -> Outputs:
        raise NotImplementedError

    def needs_typical(self, own: Outputs) -> bool:
        return self.target.needs_typical(self.select(own))

    def holds(self, outputs: Outputs) -> np.ndarray:
        return self.target.holds(self.select(outputs))

    def margin(self, outputs: Outputs) -> np.ndarray | None:
        return self.target.margin(self.select(outputs))

    def band(self) -> tuple[float, float] | None:
        return self.target.band()

    def score(self, outputs: Outputs) -> np.ndarray:
        return self.target.score(self.select(outputs))


@dataclass(frozen=True)
class At(Part):
    """One position of a structured output (a token's tag, one of several labels) meets `target`."""

    position: int
    target: Target = Same()

    def __post_init__(self) -> None:
        if not (isinstance(self.position, Integral) and isinstance(self.target, Target)):
            raise InputError(
                "At takes a position and a target, as in At(2) or At(2, Between(0, 5)). For a key "
                'of a dict, give a function as the target: lambda output: output["key"].'
            )

    def holds(self, outputs: Outputs) -> np.ndarray:
        """An output that is too short misses, whatever the target."""
        holds = self._reached(outputs)
        if holds.any():
            holds[holds] = super().holds(outputs[holds])
        return holds

    def margin(self, outputs: Outputs) -> np.ndarray | None:
        return super().margin(outputs) if self._reached(outputs).all() else None

    def score(self, outputs: Outputs) -> np.ndarray:
        if self._reached(outputs).all():
            return super().score(outputs)
        if self.band():
            raise InputError(
                f"Some outputs have no position {self.position}, and so no number. Give a function "
                "as the target, which says what those count as."
            )
        return self.holds(outputs).astype(float)

    def bind(self, own: Outputs, typical: Outputs | None = None) -> Target:
        if self.select(own).decision() is None:
            raise InputError(
                f"The output {own.decision()!r:.80} has no position {self.position}. "
                "At needs a sequence for each input, and counts from 0."
            )
        typical = typical and typical[self._reached(typical)]
        inner = self.target.bind(self.select(own), self.select(typical) if typical else None)
        return At(int(self.position), inner)

    def select(self, outputs: Outputs) -> Outputs:
        """The outputs of a model that gave only this position. None where an output is shorter."""
        width = outputs.decisions.shape[-1]
        if outputs.task == "multilabel" and -width <= self.position < width:
            name = outputs.classes.name((outputs.classes.labels or ())[self.position])
            decisions, scores = outputs.decisions[:, self.position], outputs.scores
            if scores is not None:
                scores = two_sided(scores[:, self.position], outputs.threshold)
            classes = Classes((False, True), (f"not {name}", name))
            raw = outputs.raw[:, self.position]
            return Outputs("classification", raw, decisions, scores, classes, outputs.threshold)
        items = [plain(self._item(output)) for output in outputs.raw]
        return Reading().answer(stack(items))

    def _reached(self, outputs: Outputs) -> np.ndarray:
        return np.array([self._item(output) is not None for output in outputs.raw], dtype=bool)

    def _item(self, output: Any) -> Any:
        listed = isinstance(output, Sequence | np.ndarray)
        return (
            output[self.position]
            if listed and -len(output) <= self.position < len(output)
            else None
        )

    def describe(self) -> str:
        return f"{self.target.describe()} at position {self.position}"


@dataclass(frozen=True)
class Function(Part):
    """The user's function of one output: a test, or a label or score that it reduces to."""

    name: str
    target: Target = Same()
    function: Callable[[Any], Any] | None = live()

    def bind(self, own: Outputs, typical: Outputs | None = None) -> Target:
        reduced = self.select(own)
        if isinstance(reduced.decision(), bool) and self.target == Same():
            return replace(self, target=Label(True))
        return replace(self, target=self.target.bind(reduced, typical and self.select(typical)))

    def select(self, outputs: Outputs) -> Outputs:
        if self.function is None:
            raise InputError(
                f"The target was the function {self.name}, which a result cannot hold. "
                "Give it again, as target=."
            )
        items = [self.function(output) for output in objects(outputs.raw.copy())]
        if any(item is None for item in items):
            raise InputError(
                f"The target ({self.name}) returned None. It must return True or False, a label "
                "or a number for every output."
            )
        return Reading().answer(as_array(items, len(items)))

    def describe(self) -> str:
        if self.target == Label(True):
            return f"gives an output that passes {self.name}"
        return f"gives an output whose {self.name} is {self.target.describe().partition(' ')[2]}"


def as_target(target: Any) -> Target:
    """The `target` argument of a method."""
    if target is None:
        return Same()
    if isinstance(target, Target):
        return target
    if callable(target) and not isinstance(target, type):
        name = getattr(target, "__name__", "<lambda>").replace("<lambda>", "the target function")
        return Function(name, function=target)
    raise InputError(
        f"target cannot be {target!r}. Give one from limpet.targets, such as "
        f"Label({target!r}) or Within(5), or a function from one output to True or False."
    )

"""What counts as "the same prediction"."""

import math
import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import regex

from limpet.errors import InputError
from limpet.model.outputs import Outputs, plain
from limpet.rounding import roundest, show_number
from limpet.values import Value, encode


class Target(Value):
    """A test on one output. `bind` first fills in what it takes from the instance's own output."""

    def needs_typical(self, own: Outputs) -> bool:
        """Whether `bind` needs the outputs for typical inputs."""
        return False

    def bind(self, own: Outputs, typical: Outputs | None = None) -> "Target":
        return self

    def holds(self, outputs: Outputs) -> np.ndarray:
        raise NotImplementedError

    def margin(self, outputs: Outputs) -> np.ndarray | None:
        """How safely each output holds, positive where it does; None without scores to tell."""
        return None

    def score(self, outputs: Outputs) -> np.ndarray:
        """The number that a surrogate fits."""
        return self.holds(outputs).astype(float)

    def band(self) -> tuple[float, float] | None:
        """The range of `score` in which the target holds, if it is a range."""
        return None

    def describe(self) -> str:
        """The end of the sentence "the model ..."."""
        raise NotImplementedError


@dataclass(frozen=True)
class Same(Target):
    """The default: the same label, or a number within half a standard deviation of the outputs."""

    def needs_typical(self, own: Outputs) -> bool:
        return own.task == "regression"

    def bind(self, own: Outputs, typical: Outputs | None = None) -> Target:
        if own.task == "multilabel":
            names = [own.classes.name(label) for label in own.classes.labels or ()]
            present = ", ".join(np.compress(own.decisions[0], names))
            return Label(own.decision(), f"exactly the labels {{{present}}}")
        if own.task == "structured" and _has_fractions(own.decision()):
            raise InputError(
                f"The model returns several numbers, such as {own.decision()!r:.60}, which are "
                "hardly ever the same twice. Say what matters in them: "
                "target=limpet.targets.At(position), or a function of one output."
            )
        if own.task != "regression":
            return Label(own.decision(), own.classes.name(own.decision()))
        value = own.decision()
        half = 0.0 if typical is None else float(np.std(typical.decisions)) / 2
        half = half or abs(value) * 1e-6 or 1e-9
        low, high = roundest(
            value + half * np.array([-1, 0.98]), value + half * np.array([-0.98, 1])
        )
        return Between(float(low), float(high))


def _has_fractions(output: Any) -> bool:
    output = plain(list(output.values()) if isinstance(output, dict) else output)
    if isinstance(output, tuple):
        return any(map(_has_fractions, output))
    return isinstance(output, float) and not output.is_integer()


@dataclass(frozen=True)
class Label(Target):
    """One class, by its label or name. For a multi-label model, that label keeps its decision."""

    label: Any
    name: str | None = None

    def bind(self, own: Outputs, typical: Outputs | None = None) -> Target:
        if own.task == "regression":
            raise InputError(
                f"The model is read as a regression, so it has no class {self.label!r}. Give a "
                "target such as limpet.targets.Between(low, high), or give the explainer "
                'threshold= or task="classification".'
            )
        if own.task == "multilabel" and isinstance(self.label, tuple | list):
            if len(self.label) != own.decisions.shape[1] or not set(self.label) <= {0, 1}:
                raise InputError(
                    f"The model has {own.decisions.shape[1]} labels. Give one of them, or True or "
                    f"False for each; got {self.label!r:.60}."
                )
            return replace(self, label=tuple(self.label))
        label, classes = plain(self.label), own.classes
        label = classes.find(label) if self.name is None else classes.match(label, self.name)
        if own.task == "multilabel":
            from limpet.model.parts import At

            return At((own.classes.labels or ()).index(label)).bind(own)
        if isinstance(own.decision(), int | float) and isinstance(label, str):
            raise InputError(
                f"The model's labels are numbers such as {own.decision()!r}, so it never predicts "
                f"{label!r}. Give the label itself, or give the explainer class_names."
            )
        return Label(label, self.name or own.classes.name(label))

    def holds(self, outputs: Outputs) -> np.ndarray:
        decisions = outputs.decisions
        if outputs.task == "multilabel":
            return np.asarray((decisions == np.array(self.label)).all(axis=1))
        if isinstance(self.label, str) and not outputs.classes.labels:
            _refuse_free_text(decisions)
        simple = all(isinstance(v, str | int | np.generic) for v in (decisions[0], self.label))
        if outputs.task == "classification" and simple:
            return np.asarray(decisions == self.label)
        wanted = encode(self.label)
        return np.array([encode(plain(decision)) == wanted for decision in decisions])

    def margin(self, outputs: Outputs) -> np.ndarray | None:
        column = self._column(outputs)
        if column is None or outputs.scores is None or outputs.scores.shape[1] < 2:
            return None
        scores = outputs.scores
        if outputs.threshold is not None:
            scores = np.column_stack([np.full(len(scores), outputs.threshold), scores[:, 1]])
        others = np.arange(scores.shape[1]) != column
        pair = np.array([scores[:, column], scores.max(axis=1, where=others, initial=-np.inf)])
        if scores.min() >= 0 and scores.max() <= 1:
            pair = np.log(np.clip(pair, 1e-9, 1) / np.clip(1 - pair, 1e-9, 1))
        own, rival = np.nan_to_num(pair, posinf=1e3, neginf=-1e3)
        return np.asarray(own - rival)

    def score(self, outputs: Outputs) -> np.ndarray:
        column = self._column(outputs)
        if column is None or outputs.scores is None:
            return super().score(outputs)
        return outputs.scores[:, column]

    def _column(self, outputs: Outputs) -> int | None:
        labels = outputs.classes.labels or ()
        known = outputs.task == "classification" and self.label in labels
        return labels.index(self.label) if known else None

    def describe(self) -> str:
        name = self.name or self.label
        # Generated text would run into the sentence around it.
        prose = isinstance(self.label, str) and re.search(r"^\s*$|\n|[.,!?]\s*$|(\s\S+){3}", name)
        return f"predicts “{name}”" if prose else f"predicts {name}"


def _refuse_free_text(decisions: np.ndarray) -> None:
    if len(decisions) < 12 or not isinstance(decisions[0], str):
        return
    sentences = [text for text in set(decisions.tolist()) if len(str(text).split()) > 3]
    if len(sentences) > max(8, len(decisions) / 2):
        raise InputError(
            f"The model returns free text, such as {decisions[0]!r:.80}, which is hardly ever the "
            'same twice. Say what matters in it: target=limpet.targets.Contains("word"), or a '
            "function from one output to True or False."
        )


@dataclass(frozen=True)
class Between(Target):
    """A predicted number from `low` to `high`, both included. None leaves an end open."""

    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        low, high = self.band()
        numbers = isinstance(low, Real) and isinstance(high, Real)
        if not (numbers and low <= high) or (self.low is None and self.high is None):
            raise InputError(f"{self} holds no range. Give low, high or both, with low ≤ high.")

    def band(self) -> tuple[float, float]:
        return (
            -math.inf if self.low is None else self.low,
            math.inf if self.high is None else self.high,
        )

    def holds(self, outputs: Outputs) -> np.ndarray:
        return self.margin(outputs) >= 0

    def margin(self, outputs: Outputs) -> np.ndarray:
        (low, high), values = self.band(), self.score(outputs)
        return np.asarray(np.minimum(values - low, high - values))

    def score(self, outputs: Outputs) -> np.ndarray:
        if outputs.raw.dtype.kind not in "iuf" or outputs.raw.size != len(outputs):
            raise InputError(
                "A range needs a model that returns one number for each input. For one of several "
                "numbers, use limpet.targets.At(position, Between(low, high))."
            )
        return outputs.raw.reshape(-1).astype(float)

    def describe(self) -> str:
        low, high = (show_number(end) for end in self.band())
        if self.low is None or self.high is None:
            return f"predicts at most {high}" if self.low is None else f"predicts at least {low}"
        return f"predicts between {low} and {high}"


@dataclass(frozen=True)
class Within(Target):
    """A predicted number within `tolerance` of the instance's own."""

    tolerance: float

    def __post_init__(self) -> None:
        if not (isinstance(self.tolerance, Real) and 0 < self.tolerance < math.inf):
            raise InputError(f"Within needs a positive tolerance, not {self.tolerance!r}.")

    def bind(self, own: Outputs, typical: Outputs | None = None) -> Target:
        value, slack = float(Between(0).score(own)[0]), self.tolerance * 1e-3
        # The ends move inwards, by a thousandth at most, to numbers that print exactly.
        low = roundest(value - self.tolerance, value - self.tolerance + slack)
        high = -roundest(-value - self.tolerance, -value - self.tolerance + slack)
        return Between(float(low), float(high) + 0.0)


@dataclass(frozen=True)
class Contains(Target):
    """A text output that has `words` in it, as whole words in any case."""

    words: str

    def __post_init__(self) -> None:
        if not isinstance(self.words, str) or not self.words.strip():
            raise InputError(f"Contains needs a word or a phrase, not {self.words!r}.")

    def holds(self, outputs: Outputs) -> np.ndarray:
        # Scripts written without spaces have no word ends to look for.
        letter = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
        edge = rf"(?:(?<!{letter})|(?!{letter}))"
        phrase = r"\s+".join(map(regex.escape, self.words.split()))
        pattern = regex.compile(edge + phrase + edge, regex.IGNORECASE | regex.V1)
        if not isinstance(outputs.decisions[0], str):
            raise InputError(
                f"Contains needs text, but the model returned {outputs.decision()!r:.60}. Make it "
                "return one string for each input, or give a function as the target."
            )
        return np.array([pattern.search(str(text)) is not None for text in outputs.decisions])

    def describe(self) -> str:
        return f"writes “{self.words}”"

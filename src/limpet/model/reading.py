"""Which decision an answer stands for: a label, a number, a set of labels or a structure."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from limpet.errors import InputError, ModelOutputError
from limpet.model.outputs import Classes, Outputs, Task, objects


@dataclass(frozen=True)
class Reading:
    """What is known of a model before it answers. Its answers' shape settles the rest."""

    task: Task | None = None
    classes: Classes = Classes()
    threshold: float | None = None
    cut: float = 0.5
    """Where a lone score turns positive without a threshold: 0 for a margin."""

    def answer(self, raw: np.ndarray) -> Outputs:
        """Read the one answer of a function."""
        values = raw[:, 0] if raw.shape[1:] == (1,) else raw
        numeric, floats = values.dtype.kind in "biuf", values.dtype.kind == "f"
        if self.task == "structured" or values.ndim > 2:
            return Outputs("structured", raw, objects(raw), None, self.classes)
        if self.task == "multilabel":
            return self._multilabel(raw)
        if values.dtype == object and all(map(_top_label, values)):
            return self._labelled(raw, objects([_top_label(each)[0] for each in values]))
        if self.task == "regression" and not numeric:
            raise ModelOutputError(
                f'task="regression" needs numbers, but the model returned {values[0]!r:.60}. '
                "Leave out task, or give a model that returns numbers."
            )
        if values.ndim == 2:
            if self.task == "classification" or (floats and self.task is None):
                return self._scored(raw, values) if numeric else self._labelled(raw, values)
            return Outputs("structured", raw, objects(raw), None, self.classes)
        # Whole numbers are labels, unless the threshold is on another scale than 0 and 1.
        graded = floats or self.task == "regression" or abs(self.threshold or 0) > 1
        if self.threshold is not None and numeric and graded:
            return self._scored(values, values)
        if self.task == "regression" or (floats and self.task is None):
            return Outputs("regression", values, values.astype(float), None, self.classes)
        if floats and (values != np.round(values)).any():
            if values.min() < 0 or values.max() > 1:
                raise ModelOutputError(
                    "The model returns one score that is not a probability. Give threshold=, "
                    "the score from which the class is positive (0 for a logit)."
                )
            return self.scored(values)
        return self._labelled(values, values)

    def decided(self, labels: np.ndarray, scores: np.ndarray | None) -> Outputs:
        """Read a classifier's own decisions, beside its scores if they were asked for."""
        if labels.ndim == 2 and labels.shape[1] > 1:
            if self.task != "multilabel":
                return Outputs("structured", labels, objects(labels), None, Classes())
            classes = self._classes(labels.shape[1])
            return Outputs("multilabel", labels, labels.astype(bool), scores, classes, self.cut)
        labels = labels.reshape(-1)
        scores = None if scores is None else self.scored(scores).scores
        return Outputs("classification", labels, labels, scores, self.classes)

    def scored(self, scores: np.ndarray) -> Outputs:
        """Read a classifier's scores. A lone column is the positive class's."""
        if self.task == "multilabel":
            return self._multilabel(scores)
        if scores.shape[1:] == (1,) and len(self.classes.labels or ()) != 1:
            scores = scores[:, 0]
        if scores.ndim == 1 and self.threshold is None:
            return replace(self, threshold=self.cut)._scored(scores, scores)
        return self._scored(scores, scores)

    def _scored(self, raw: np.ndarray, scores: np.ndarray) -> Outputs:
        if scores.ndim > 2 or scores.dtype.kind not in "biuf":
            raise ModelOutputError(
                f"Scores must be numbers, one for each class, but the model returned shape "
                f"{scores.shape} of {scores.dtype}. Wrap it in a function that returns those."
            )
        scores = scores.astype(float)
        if scores.ndim == 1:
            scores = two_sided(scores, self.threshold)
        classes = self._classes(scores.shape[1])
        if self.threshold is None:
            chosen = scores.argmax(axis=1)
        elif scores.shape[1] == 2:
            chosen = (scores[:, 1] >= self.threshold).astype(int)
        else:
            raise InputError(
                f"threshold decides between two classes, but the model has {scores.shape[1]}. "
                'Leave it out, or give task="multilabel" if each score is a label of its own.'
            )
        decisions = objects(classes.labels)[chosen] if self.classes.labels else chosen
        return Outputs("classification", raw, decisions, scores, classes, self.threshold)

    def _labelled(self, raw: np.ndarray, labels: np.ndarray) -> Outputs:
        if self.threshold is not None:
            raise InputError(
                f"threshold needs scores, but the model returned labels such as {labels[0]!r:.60}. "
                "Give the estimator itself or its predict_proba, or leave out threshold."
            )
        nested = labels.ndim > 1 or isinstance(labels[0], list | tuple | set | dict | np.ndarray)
        task: Task = "structured" if nested else "classification"
        return Outputs(task, raw, objects(labels) if nested else labels, None, self.classes)

    def _multilabel(self, raw: np.ndarray) -> Outputs:
        if raw.ndim != 2 or raw.dtype.kind not in "biuf":
            raise ModelOutputError(
                f'task="multilabel" needs one number for each label, but the model returned shape '
                f"{raw.shape} of {raw.dtype}. Return shape (inputs, labels), or leave out task."
            )
        threshold = self.cut if self.threshold is None else self.threshold
        scores, classes = raw.astype(float), self._classes(raw.shape[1])
        return Outputs("multilabel", raw, scores >= threshold, scores, classes, threshold)

    def _classes(self, count: int) -> Classes:
        if self.classes.labels and len(self.classes.labels) == count:
            return self.classes
        return Classes(tuple(range(count)), self.classes.names)


def _top_label(answer: Any) -> tuple[Any, ...]:
    """The best label of one answer in the style of transformers, or nothing for any other."""
    ranked = answer if isinstance(answer, list) else [answer]
    if ranked and all(type(each) is dict and each.keys() == {"label", "score"} for each in ranked):
        return (max(ranked, key=lambda each: each["score"])["label"],)
    return ()


def two_sided(positive: np.ndarray, threshold: float | None) -> np.ndarray:
    """Scores for both classes, from the positive class's probability or margin."""
    is_probability = threshold is None or 0 < threshold < 1
    return np.column_stack([is_probability - positive, positive])

"""Calling a transformers pipeline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.model.outputs import Classes
from limpet.model.reading import Reading

CLASSIFIERS = ("text-classification", "sentiment-analysis", "image-classification")
FORWARD_SIZE = 32
"""Left alone, a pipeline runs its inputs one at a time."""


@dataclass(frozen=True)
class ClassScores:
    """A classification pipeline lists labels by rank; this gives scores in class order."""

    pipeline: Any
    labels: tuple[str, ...]

    def __call__(self, batch: Any) -> np.ndarray:
        answers = self.pipeline(batch, top_k=len(self.labels), batch_size=FORWARD_SIZE)
        column = {label: index for index, label in enumerate(self.labels)}
        scores = np.zeros((len(answers), len(column)))
        for row, ranked in zip(scores, answers):
            for entry in reversed(ranked):
                row[column[entry["label"]]] = entry["score"]
        return scores


def adapt_pipeline(pipeline: Any) -> tuple[Callable[[Any], Any], Reading]:
    if pipeline.task not in CLASSIFIERS:
        return pipeline, Reading("structured")
    config = pipeline.model.config
    labels = tuple(dict.fromkeys(config.id2label[index] for index in sorted(config.id2label)))
    several = config.problem_type == "multi_label_classification"
    return ClassScores(pipeline, labels), Reading(
        "multilabel" if several else None, Classes(labels)
    )

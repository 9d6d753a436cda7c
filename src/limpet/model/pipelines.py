"""Calling a transformers pipeline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.model.outputs import Classes
from limpet.model.reading import Reading

CLASSIFIERS = ("text-classification", "sentiment-analysis", "image-classification")
TAGGERS = ("token-classification", "ner")
FORWARD_SIZE = 32
"""Left alone, a pipeline runs its inputs one at a time."""


def _run(pipeline: Any, batch: Any, **options: Any) -> Any:
    from limpet.model.modules import evaluating

    tokenizer = getattr(pipeline, "tokenizer", None)
    pads = tokenizer is None or tokenizer.pad_token_id is not None  # GPT-2 and Llama cannot
    with evaluating(pipeline.model):  # a pipeline leaves a newly trained model's dropout on
        return pipeline(batch, batch_size=FORWARD_SIZE if pads else 1, **options)


@dataclass(frozen=True)
class ClassScores:
    """A classification pipeline lists labels by rank; this gives scores in class order."""

    pipeline: Any
    labels: tuple[str, ...]

    def __call__(self, batch: Any) -> np.ndarray:
        answers = _run(self.pipeline, batch, top_k=len(self.labels))
        column = {label: index for index, label in enumerate(self.labels)}
        scores = np.zeros((len(answers), len(column)))
        for row, ranked in zip(scores, answers):
            for entry in reversed(ranked):
                row[column[entry["label"]]] = entry["score"]
        return scores


@dataclass(frozen=True)
class Continuations:
    """What a language model writes. The prompt is left out, or a target would find its words."""

    pipeline: Any

    def __call__(self, batch: list[str]) -> list[str]:
        answers = _run(self.pipeline, batch, return_full_text=False)
        return [answer[0]["generated_text"] for answer in answers]


@dataclass(frozen=True)
class BestLabels:
    """The first choice of a zero-shot pipeline, among the labels that it was made with."""

    pipeline: Any

    def __call__(self, batch: list[str]) -> list[str]:
        return [answer["labels"][0] for answer in _run(self.pipeline, batch)]


@dataclass(frozen=True)
class UnitTags:
    """A token pipeline lists entities by character; this gives a tag for each unit of the text."""

    pipeline: Any
    spans: Callable[[str], list[tuple[int, int]]]
    mask: str

    def __call__(self, batch: list[str]) -> list[list[str]]:
        word = "x".center(len(self.mask))  # "[UNK]" would split into three units
        return [
            [_tag_of(span, entities) for span in self.spans(text.replace(self.mask, word))]
            for text, entities in zip(batch, _run(self.pipeline, batch))
        ]


def _tag_of(span: tuple[int, int], entities: list[dict[str, Any]]) -> str:
    inside = (e for e in entities if e["start"] < span[1] and span[0] < e["end"])
    return next((e.get("entity_group") or e["entity"] for e in inside), "O")


def adapt_pipeline(pipeline: Any) -> tuple[Callable[[Any], Any], Reading]:
    if pipeline.task == "text-generation":
        return Continuations(pipeline), Reading()
    if pipeline.task == "zero-shot-classification":
        return BestLabels(pipeline), Reading()
    if pipeline.task not in CLASSIFIERS:
        return pipeline, Reading("structured")
    config = pipeline.model.config
    labels = tuple(dict.fromkeys(config.id2label[index] for index in sorted(config.id2label)))
    several = config.problem_type == "multi_label_classification"
    return ClassScores(pipeline, labels), Reading(
        "multilabel" if several else None, Classes(labels)
    )

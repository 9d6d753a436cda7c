"""Rotten Tomatoes sentences, and two models that give their probabilities of each sentiment."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.datasets import data_file
from benchmarks.tasks import CACHE

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MASK = "UNK"
MOST_SLOW_SENTENCES = 8

Predict = Callable[[list[str]], np.ndarray]


@dataclass(frozen=True)
class TextTask:
    predict: Predict
    sentences: list[str]
    slow: bool


@cache
def load_text_task(name: str) -> TextTask:
    """The task naive-bayes or distilbert. Its sentences have spaces between all their tokens."""
    files = [data_file(f"rt-polarity/rt-polarity.{name}") for name in ("neg", "pos")]
    by_label = [file.read_text(encoding="utf-8").strip().split("\n") for file in files]
    texts = np.array([" ".join(line.split()) for lines in by_label for line in lines], dtype=object)
    labels = np.repeat([0, 1], [len(lines) for lines in by_label])
    test, train = np.split(np.random.default_rng(0).permutation(len(texts)), [len(texts) // 5])
    if name == "distilbert":
        short = [text for text in texts[test] if 8 <= len(text.split()) <= 16]
        return TextTask(_distilbert, short[:MOST_SLOW_SENTENCES], slow=True)
    model = make_pipeline(CountVectorizer(), TfidfTransformer(), MultinomialNB())
    model.fit(texts[train], labels[train])
    sentences = [text for text in texts[test] if 8 <= len(text.split()) <= 30]
    return TextTask(model.predict_proba, sentences, slow=False)


def masked(words: list[str], kept: np.ndarray) -> list[str]:
    return [" ".join(row) for row in np.where(kept, words, MASK)]


@cache
def _classifier() -> Callable:
    from transformers import pipeline

    return pipeline("text-classification", DISTILBERT)


def _distilbert(texts: list[str]) -> np.ndarray:
    answers = _classifier()([str(text) for text in texts], batch_size=32)
    positive = np.array(
        [a["score"] if a["label"] == "POSITIVE" else 1 - a["score"] for a in answers]
    )
    return np.column_stack([1 - positive, positive])


@contextmanager
def untimed(name: str) -> Iterator[Predict]:
    """A task's model. A slow one's outputs are kept on disk, for every process to share."""
    task, path = load_text_task(name), CACHE / f"{name}-outputs.json"
    if not task.slow:
        yield task.predict
        return
    known = json.loads(path.read_text()) if path.exists() else {}

    def predict(texts: list[str]) -> np.ndarray:
        if new := sorted(set(texts) - known.keys(), key=len):
            known.update(zip(new, task.predict(new).tolist()))
        return np.array([known[text] for text in texts])

    yield predict
    CACHE.mkdir(exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(known))
    draft.replace(path)

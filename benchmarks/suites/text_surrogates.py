"""Linear surrogates on text.

Both contenders split at spaces, hide words as UNK, and weigh every position. Error is the RMSE of
the predicted class's probability on the same 300 fresh masks, which hide each word with
probability one half. DistilBERT explains at most 4 sentences, and is not timed: its outputs are
remembered on disk. The first run fills that memory, and takes several minutes more.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measure import Explanation, Run, measure
from benchmarks.report import Goal, ratios
from benchmarks.suites.text import limpet_explainer
from benchmarks.text_tasks import MASK, Predict, load_text_task, masked, untimed

TASKS = ["naive-bayes", "distilbert"]
ROWS = 30
MOST_SLOW_SENTENCES = 4
FRESH_MASKS = 300


def lime(model: Predict) -> tuple[Callable, Callable]:
    from lime.lime_text import LimeTextExplainer

    explainer = LimeTextExplainer(
        split_expression=str.split, bow=False, mask_string=MASK, random_state=0
    )

    def explain(text: str) -> Any:
        return explainer.explain_instance(text, model, top_labels=1, num_features=len(text.split()))

    def read(text: str, result: Any) -> dict:
        (label,) = result.top_labels
        weights = [weight for _, weight in sorted(result.local_exp[label])]
        return {"intercept": result.intercept[label], "weights": weights}

    return explain, read


def limpet_surrogates(model: Predict) -> tuple[Callable, Callable]:
    def read(text: str, surrogate: Any) -> dict:
        return {"intercept": surrogate.intercept, "weights": surrogate.slopes.tolist()}

    return limpet_explainer(model).surrogate, read


def run(build: Callable, name: str, rows: int) -> Run:
    task = load_text_task(name)
    with untimed(name) as predict:
        sentences = task.sentences[: min(rows, MOST_SLOW_SENTENCES) if task.slow else rows]
        return measure(build, predict, sentences)


def audit(name: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    task, audits = load_text_task(name), []
    with untimed(name) as predict:
        for explanation in explanations:
            text, answer = task.sentences[explanation["row"]], explanation["answer"]
            kept = np.random.default_rng(2).random((FRESH_MASKS, len(text.split()))) < 0.5
            scores = predict(masked(text.split(), kept))[:, predict([text]).argmax()]
            squared = np.mean((answer["intercept"] + kept @ answer["weights"] - scores) ** 2)
            figures = {"R²": 1 - squared / scores.var(), "Error": np.sqrt(squared)}
            audits.append(figures | ({"ms": np.nan} if task.slow else {}))
    return audits


CONTENDERS = {"lime": partial(run, lime), "limpet": partial(run, limpet_surrogates)}
GOALS = [
    Goal(
        "lime's rows over limpet's, worst task",
        lambda table: ratios(table, "Rows", "lime", "limpet").min(),
        "≥",
        5,
    ),
    Goal(
        "Error over lime's, worst task",
        lambda table: ratios(table, "Error", "limpet", "lime").max(),
        "≤",
        1,
    ),
]

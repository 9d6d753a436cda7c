"""Surrogates on the segments of photographs.

The model, segments, fill and "ms" are as for anchors on photographs. Both contenders fit the
probability of the predicted class, with default settings. Error is the RMSE on the same 300 fresh
masks, which hide each segment with probability one half. Near error weighs those masks by lime's
own kernel, which favours the ones that hide little.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measure import Explanation
from benchmarks.photographs import Photograph, ResNet, charged_ms, photograph, run
from benchmarks.report import Goal, ratio

TASKS = ["resnet"]
ROWS = 3
FRESH_MASKS = 300


def lime(model: Callable) -> tuple[Callable, Callable]:
    from lime.lime_image import LimeImageExplainer

    def explain(photo: Photograph) -> Any:
        return LimeImageExplainer(random_state=0).explain_instance(
            photo.pixels, model, top_labels=1, segmentation_fn=lambda _: photo.segments
        )

    def read(photo: Photograph, result: Any) -> dict:
        (label,) = result.top_labels
        weights = [weight for _, weight in sorted(result.local_exp[label])]
        return {"intercept": result.intercept[label], "weights": weights}

    return explain, read


def limpet_surrogates(model: Callable) -> tuple[Callable, Callable]:
    import limpet

    def explain(photo: Photograph) -> Any:
        explainer = limpet.ImageExplainer(model, segments=photo.segments)
        return explainer.surrogate(photo.pixels, generator=limpet.generators.Fill("mean"))

    def read(photo: Photograph, surrogate: Any) -> dict:
        return {"intercept": surrogate.intercept, "weights": surrogate.slopes.tolist()}

    return explain, read


def audit(task: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    audits, model = [], ResNet()
    for explanation in explanations:
        photo, answer = photograph(explanation["row"]), explanation["answer"]
        kept = np.random.default_rng(2).random((FRESH_MASKS, len(answer["weights"]))) < 0.5
        label = model(photo.pixels[None]).argmax()
        scores = np.array([model(photo.masked(mask[None]))[0, label] for mask in kept])
        squared = (answer["intercept"] + kept @ answer["weights"] - scores) ** 2
        cosine_distance = 1 - np.sqrt(kept.mean(axis=1))
        kernel = np.exp(-((cosine_distance / 0.25) ** 2) / 2)
        audits.append(
            {
                "ms": charged_ms(explanation["figures"]),
                "R²": 1 - squared.mean() / scores.var(),
                "Error": np.sqrt(squared.mean()),
                "Near error": np.sqrt(np.average(squared, weights=kernel)),
            }
        )
    return audits


CONTENDERS = {"lime": partial(run, lime), "limpet": partial(run, limpet_surrogates)}
GOALS = [
    Goal("lime's rows over limpet's", lambda t: ratio(t, "Rows", "lime", "limpet"), "≥", 3),
    Goal("Error over lime's", lambda t: ratio(t, "Error", "limpet", "lime"), "≤", 1),
]

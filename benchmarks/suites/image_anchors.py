"""Anchors on photographs.

ResNet-50 at 128 × 128, SLIC with `n_segments=15`, and each segment's mean colour as the fill. The
network's outputs are remembered behind the row counter, so "ms" is a sum: the contender's own
measured time, and its rows at the network's measured time for one. The audit tries every mask
under a rule, or 1,024 random ones where there are more.
"""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measure import Explanation
from benchmarks.photographs import Photograph, ResNet, charged_ms, photograph, run
from benchmarks.report import Goal, ratio

TASKS = ["resnet"]
ROWS = 3
AUDITED_UNITS = 10


def alibi(model: Callable) -> tuple[Callable, Callable]:
    from alibi.explainers import AnchorImage

    def explain(photo: Photograph) -> Any:
        segments = photo.segments
        explainer = AnchorImage(
            model, photo.pixels.shape, segmentation_fn=lambda _: segments, seed=0
        )
        return explainer.explain(photo.pixels)

    def read(photo: Photograph, result: Any) -> dict:
        return {"segments": result.raw["feature"], "claimed": bool(result.precision >= 0.95)}

    return explain, read


def limpet_anchors(model: Callable) -> tuple[Callable, Callable]:
    import limpet

    def explain(photo: Photograph) -> Any:
        explainer = limpet.ImageExplainer(model, segments=photo.segments)
        return explainer.anchor(photo.pixels, generator=limpet.generators.Fill("mean"))

    def read(photo: Photograph, anchor: Any) -> dict:
        return {"segments": [c.segment for c in anchor.conditions], "claimed": anchor.certified}

    return explain, read


def true_precision(photo: Photograph, rule: list[int]) -> float:
    units = photo.segments.max() + 1
    free = np.setdiff1d(np.arange(units), rule)
    if len(free) <= AUDITED_UNITS:
        choices = np.array(list(itertools.product([False, True], repeat=len(free))), dtype=bool)
    else:
        choices = np.random.default_rng(1).random((2**AUDITED_UNITS, len(free))) < 0.5
    kept = np.ones((len(choices), units), dtype=bool)
    kept[:, free] = choices
    model = ResNet()
    labels = [model(photo.masked(mask[None])).argmax() for mask in kept]
    return float(np.mean(labels == model(photo.pixels[None]).argmax()))


def audit(task: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    audits = []
    for explanation in explanations:
        answer = explanation["answer"]
        precision = true_precision(photograph(explanation["row"]), answer["segments"])
        audits.append(
            {
                "ms": charged_ms(explanation["figures"]),
                "Segments": len(answer["segments"]),
                "Claimed": float(answer["claimed"]),
                "False": float(answer["claimed"] and precision < 0.945),
                "Audited precision": precision,
            }
        )
    return audits


CONTENDERS = {"alibi": partial(run, alibi), "limpet": partial(run, limpet_anchors)}
GOALS = [
    Goal("alibi's rows over limpet's", lambda t: ratio(t, "Rows", "alibi", "limpet"), "≥", 8),
    Goal("Speed over alibi's", lambda t: ratio(t, "ms", "alibi", "limpet"), "≥", 8),
    Goal("Rule length over alibi's", lambda t: ratio(t, "Segments", "limpet", "alibi"), "≤", 1.3),
    Goal("Share certified", lambda t: t.loc["limpet", "Claimed"].min(), "≥", 1),
    Goal("Share false", lambda t: t.loc["limpet", "False"].max(), "≤", 0),
]

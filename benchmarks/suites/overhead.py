"""Overhead: each feature beside its peer, on models that cost almost nothing.

The peer is alibi for anchors, lime for surrogates and DiCE for counterfactuals, with the settings
of their other suites. Tables have 5,000 rows. One model takes a DataFrame with strings and
categories, which a wrapper builds from the peers' arrays of codes. Texts have 20 words, and images
128 × 128 pixels in 16 segments. Images and beam search, on which the peers are slow, get at most 6
inputs. The other suites audit the answers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import free_models as free
from benchmarks import rule_contenders
from benchmarks.measure import Explanation, Run, measure
from benchmarks.photographs import Photograph
from benchmarks.report import Goal, ratios
from benchmarks.suites import (
    counterfactuals,
    image_anchors,
    image_surrogates,
    surrogates,
    text,
    text_surrogates,
)
from benchmarks.tasks import Task

ROWS, MOST_SLOW_ROWS = 30, 6
TABLE_ROWS, SIDE = 5000, 128
TASKS = [
    *(f"{data}-{method}" for data in ("array", "frame") for method in ("anchor", "surrogate")),
    "array-kde",
    "array-beam",
    "frame-counterfactuals",
    *(f"{data}-{method}" for data in ("text", "image") for method in ("anchor", "surrogate")),
]
FROZEN = "hours"


def _task(data: str) -> tuple[Task, Callable]:
    """The table as the peers take it, and their model."""
    if data == "array":
        rows, model, categories = free.numbers(TABLE_ROWS, 10), free.numbers_model, {}
        names = [f"x{column}" for column in range(10)]
    else:
        frame, pools = free.people(TABLE_ROWS), {}
        for name in frame.select_dtypes(exclude="number"):
            frame[name], pools[name] = frame[name].array.factorize()
        rows, names = frame.to_numpy(float), list(frame)
        categories = {names.index(name): list(pool) for name, pool in pools.items()}
        model = partial(_decoded, names, pools)
    labels = model(rows).argmax(axis=1)
    task = Task(data, None, rows, rows[:0], rows, labels, labels, names, categories, ["no", "yes"])
    return task, model


def _decoded(names: list[str], pools: dict[str, Any], rows: np.ndarray) -> np.ndarray:
    columns = dict(zip(names, rows.T))
    columns |= {name: pool.take(columns[name].astype(int)) for name, pool in pools.items()}
    return free.people_model(pd.DataFrame(columns, copy=False))


def _peer_on_table(data: str, method: str, rows: int) -> Run:
    task, model = _task(data)
    xs: Any = task.test[:rows]
    if method == "surrogate":
        build, xs = partial(surrogates.lime, task, 0), zip(xs, task.test_labels)
    elif method == "counterfactuals":
        build = partial(counterfactuals.dice, task, frozen=FROZEN)
    else:
        build = partial(rule_contenders.alibi, task, beam_size=10 if method == "beam" else 1)
    return measure(_unread(build), model, xs)


def _limpet_on_table(data: str, method: str, rows: int) -> Run:
    import limpet

    if data == "array":
        table, model = free.numbers(TABLE_ROWS, 10), free.numbers_model
    else:
        table, model = free.people(TABLE_ROWS), free.people_model

    def build(counted: Callable) -> tuple[Callable, None]:
        explainer = limpet.TabularExplainer(counted, table, progress=False)
        return {
            "anchor": explainer.anchor,
            "kde": partial(explainer.anchor, generator=limpet.generators.KDE()),
            "beam": partial(explainer.anchor, search=limpet.BeamSearch(width=10)),
            "surrogate": explainer.surrogate,
            "counterfactuals": partial(explainer.counterfactuals, frozen=[FROZEN]),
        }[method], None

    return measure(_unread(build), model, [getattr(table, "iloc", table)[i] for i in range(rows)])


def _unread(build: Callable) -> Callable:
    return lambda model: (build(model)[0], lambda x, result: None)


def run(on_table: Callable, builds: dict[str, Callable], task: str, rows: int) -> Run:
    data, method = task.split("-")
    if data == "image" or method == "beam":
        rows = min(rows, MOST_SLOW_ROWS)
    if data == "text":
        return measure(_unread(builds[task]), free.texts_model, free.texts(rows, 20))
    if data == "image":
        pixels = free.images(rows, SIDE)
        pixels[1:] = np.maximum(pixels[1:], pixels[0] * (pixels[0] == pixels.max()))
        photos = [Photograph(each.astype(np.float32), free.grid(SIDE, 4, 4)) for each in pixels]
        return measure(_unread(builds[task]), free.images_model, photos)
    return on_table(data, method, rows)


def audit(task: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    return [{} for _ in explanations]


PEERS = {
    "text-anchor": text.alibi,
    "text-surrogate": text_surrogates.lime,
    "image-anchor": image_anchors.alibi,
    "image-surrogate": image_surrogates.lime,
}
LIMPET = {
    "text-anchor": text.limpet_anchors,
    "text-surrogate": text_surrogates.limpet_surrogates,
    "image-anchor": image_anchors.limpet_anchors,
    "image-surrogate": image_surrogates.limpet_surrogates,
}


def _warmed(on_table: Callable, builds: dict[str, Callable], task: str, rows: int) -> Run:
    """Each task has imports of its own, which a first explanation pays for."""
    run(on_table, builds, task, 1)
    return run(on_table, builds, task, rows)


def _speed(task: str) -> Goal:
    return Goal(f"{task}: speed", lambda t: ratios(t, "ms", "peer", "limpet")[task], "≥", 2)


CONTENDERS = {
    "peer": partial(_warmed, _peer_on_table, PEERS),
    "limpet": partial(_warmed, _limpet_on_table, LIMPET),
}
GOALS = list(map(_speed, TASKS))

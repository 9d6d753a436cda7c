"""What `benchmarks.scale` runs: subjects of each size, the methods, and input past the limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import limpet
from benchmarks import free_models as free
from limpet import generators

BATCH = 20


@dataclass(frozen=True)
class Subject:
    explainer: Callable[..., limpet.Explainer]
    """Takes the model."""
    model: Callable
    xs: Any
    rule: list[dict]

    def x(self, index: int) -> Any:
        return getattr(self.xs, "iloc", self.xs)[index]


def array(rows: int, columns: int, classes: int = 2) -> Subject:
    data = free.numbers(rows, columns)
    model = free.numbers_model if classes == 2 else partial(free.classes_model, classes)
    explainer = partial(limpet.TabularExplainer, data=data)
    return Subject(explainer, model, data[:BATCH], [{"feature": 0, "low": 0.5}])


def weighted(rows: int, columns: int) -> Subject:
    return replace(array(rows, columns), model=free.weighted_model)


def frame(rows: int, towns: int = 20) -> Subject:
    data = free.people(rows, towns)
    explainer = partial(limpet.TabularExplainer, data=data)
    return Subject(explainer, free.people_model, data[:BATCH], [{"feature": "age", "low": 60}])


def text(words: int) -> Subject:
    explainer = partial(limpet.TextExplainer, data=free.texts(500, 20))
    rule = [{"text": "not"}, {"text": "bad"}]
    return Subject(explainer, free.texts_model, free.texts(BATCH, words), rule)


def image(side: int, down: int = 0, across: int = 0) -> Subject:
    """With a grid of segments, or else with superpixels."""
    data, segments = free.images(BATCH, side), free.grid(side, down, across) if down else None
    explainer = partial(limpet.ImageExplainer, data=data, segments=segments)
    return Subject(explainer, free.images_model, data, [{"segment": 1}])


Method = Callable[[limpet.Explainer, Subject], Any]


def _one(name: str, **options: Any) -> Method:
    return lambda explainer, subject: getattr(explainer, name)(subject.x(0), **options)


def _many(name: str, **options: Any) -> Method:
    return lambda explainer, subject: getattr(explainer, name)(subject.xs, **options)


def _with(method: str, *kinds: Any) -> dict[str, Method]:
    return {f"{method}, {type(kind).__name__}": _one(method, generator=kind) for kind in kinds}


CORE = {name: _one(name) for name in ("anchor", "surrogate", "counterfactuals")}
EVERYWHERE = CORE | {
    "anchor, BeamSearch": _one("anchor", search=limpet.BeamSearch()),
    "check": lambda explainer, subject: explainer.check(subject.rule, subject.x(0)),
    "surrogate, tree": _one("surrogate", local_model="tree"),
    "surrogate, statistics": _one("surrogate", local_model="statistics"),
    "anchor_many": _many("anchor_many"),
    "surrogate_many": _many("surrogate_many"),
    "summarize": _many("summarize"),
}
SMALL_VAE = generators.VAE(epochs=2)
TABLES = (
    EVERYWHERE
    | _with("anchor", generators.KDE(), generators.Observed())
    | _with("surrogate", generators.KDEPCA(), generators.Gaussian())
)
TEXTS = (
    EVERYWHERE | _with("anchor", generators.Word2Vec()) | _with("surrogate", generators.Word2Vec())
)
# Counterfactual images need a VAE, which only the smallest images train.
SEGMENTS = {name: CORE[name] for name in ("anchor", "surrogate")}
IMAGES = {n: m for n, m in EVERYWHERE.items() if n not in CORE} | SEGMENTS
IMAGES |= _with("anchor", generators.Fill(), generators.Fill("blur"))
LATENT = _with("surrogate", SMALL_VAE)

Cases = dict[str, tuple[Callable[[], Subject], dict[str, Method]]]
METHODS: Cases = {
    "array, 500 × 6": (partial(array, 500, 6), TABLES),
    "array, 100,000 × 50": (partial(array, 100_000, 50), TABLES),
    "DataFrame, 500 × 8": (partial(frame, 500), TABLES | LATENT),
    "DataFrame, 100,000 × 8": (partial(frame, 100_000), TABLES),
    "text, 15 words": (partial(text, 15), TEXTS),
    "text, 400 words": (partial(text, 400), TEXTS),
    "image, 32², 16 segments": (
        partial(image, 32, 4, 4),
        IMAGES | LATENT | _with("counterfactuals", SMALL_VAE),
    ),
    "image, 256², 36 segments": (partial(image, 256, 6, 6), IMAGES),
}
GROWING = CORE | _with("anchor", generators.KDE())
AXES: Cases = {
    **{f"{n:,} rows × 20": (partial(array, n, 20), GROWING) for n in (20_000, 200_000, 2_000_000)},
    **{f"2,000 × {n:,} columns": (partial(array, 2000, n), GROWING) for n in (20, 200, 2000)},
    **{
        f"DataFrame of 200,000, {n:,} categories": (partial(frame, 200_000, n), GROWING)
        for n in (50, 5000, 50_000)
    },
    "2,000 × 2,000 columns, all of which count": (partial(weighted, 2000, 2000), CORE),
    **{f"{n:,} classes": (partial(array, 20_000, 20, n), GROWING) for n in (10, 100, 1000)},
    **{f"{n:,} words": (partial(text, n), CORE) for n in (30, 300, 3000, 30_000)},
    **{
        f"{down * across} segments": (partial(image, 224, down, across), SEGMENTS)
        for down, across in ((4, 5), (10, 20), (20, 25))
    },
    **{f"{n:,}² pixels": (partial(image, n), SEGMENTS) for n in (224, 1024)},
}
SORTED = [(*shape, kind) for shape in ((2_000_000, 20), (2000, 2000)) for kind in ("f8", "f4")]
"""The tables on which a rule must cost little more than sorting the columns."""


def _table(rows: int, columns: int) -> limpet.Explainer:
    return limpet.TabularExplainer(free.numbers_model, np.broadcast_to(0.0, (rows, columns)))


PAST_LIMITS: dict[str, Callable[[], Any]] = {
    "10,001 columns": lambda: _table(100, 10_001),
    "600 million cells": lambda: _table(30_000_000, 20),
    "1 million words": lambda: limpet.TextExplainer(free.texts_model).anchor("so " * 10**6),
    "100 million letters": lambda: limpet.TextExplainer(free.texts_model).anchor("o" * 10**8),
    "65,536 segments": lambda: limpet.ImageExplainer(
        free.images_model, segments=free.grid(256, 256, 256)
    ).anchor(free.images(1, 256)[0]),
    "BeamSearch on 501 columns": lambda: _table(100, 501).anchor(
        np.zeros(501), search=limpet.BeamSearch()
    ),
    "101 counterfactuals": lambda: _table(100, 2).counterfactuals([0, 0], n=101),
}

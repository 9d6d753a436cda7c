"""One result of every kind, explained once."""

import numpy as np
import pandas as pd
import pytest

import limpet
from limpet.generators import VAE


def approval(rows):
    return 1 / (1 + np.exp(-((rows["income"] - 60) / 5 + 3 * (rows["home"] == "own") - 1.5)))


def liking(texts):
    return np.array([0.3 + 0.5 * ("good" in text) - 0.2 * ("dull" in text) for text in texts])


def brightness(images):
    return np.asarray(images)[:, :4, :4].mean(axis=(1, 2))


@pytest.fixture(scope="session")
def loans():
    rng = np.random.default_rng(0)
    columns = {"age": rng.integers(20, 70, 600), "income": rng.integers(20, 120, 600)}
    return pd.DataFrame({**columns, "home": rng.choice(["rent", "own"], 600)})


@pytest.fixture(scope="session")
def tables(loans):
    return limpet.TabularExplainer(approval, loans, threshold=0.5, class_names=["no", "yes"])


@pytest.fixture(scope="session")
def texts():
    return limpet.TextExplainer(liking, threshold=0.5)


@pytest.fixture(scope="session")
def results(tables, texts, loans):
    x, text = {"age": 31, "income": 58, "home": "own"}, "a good film with a dull end"
    grids = np.random.default_rng(0).random((60, 1, 1)) * np.ones((8, 8))
    mask = np.kron([[1, 2], [3, 4]], np.ones((4, 4), dtype=int))
    images = limpet.ImageExplainer(brightness, grids, segments=mask, threshold=0.5)
    image = np.full((8, 8), 0.7)
    flat = limpet.TabularExplainer(lambda rows: np.ones(len(rows)), loans)
    with pytest.warns(UserWarning, match="could not be explained"):
        mixed = texts.anchor_many([text, "", "dull"])
    return {
        "certified": tables.anchor(x),
        "not_reached": tables.anchor(x, max_conditions=0),
        "out_of_budget": tables.anchor(x, budget=30),
        "refuted": tables.check([{"feature": "age", "low": 25}], x),
        "no condition": tables.anchor(x, precision=0.3),
        "linear": tables.surrogate(x),
        "tree": tables.surrogate(x, local_model="tree"),
        "statistics": tables.surrogate(x, local_model="statistics"),
        "unfitted": tables.surrogate(x, budget=2),
        "flat tree": flat.surrogate(x, local_model="tree"),
        "found": tables.counterfactuals(x),
        "none_found": tables.counterfactuals(x, vary=["age"]),
        "summary": tables.summarize(loans[:30], k=3),
        "empty summary": tables.summarize(loans[:3], budget=30),
        "surrogate summary": tables.summarize(loans[:4], k=2, method="surrogate"),
        "text anchor": texts.anchor(text),
        "text surrogate": texts.surrogate(text),
        "text tree": texts.surrogate(text, local_model="tree"),
        "text transform": texts.surrogate(text, transform=lambda b: [[len(t)] for t in b]),
        "text counterfactuals": texts.counterfactuals(text, n=1),
        "image anchor": images.anchor(image),
        "image surrogate": images.surrogate(image),
        "image counterfactuals": images.counterfactuals(image, n=1, generator=VAE(epochs=2)),
        "failure": mixed[1],
        "batch": mixed,
        "surrogate batch": tables.surrogate_many(loans[:2]),
        "empty batch": tables.anchor_many(loans[:0]),
    }

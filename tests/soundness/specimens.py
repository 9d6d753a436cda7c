"""A small result of every kind. `python -m tests.soundness.specimens` saves them in format_1/.

Those files stand for what users have saved, so do not write them again to make a test pass.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import limpet
from limpet.targets import At

FOLDER = Path(__file__).parent / "format_1"
TEXTS = ["cold soup again", "the soup was cold", "warm soup", "warm bread again"]


def table():
    rng, count = np.random.default_rng(0), 200
    pet = rng.integers(2, size=count)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, count),
            "pay": np.where(rng.random(count) < 0.1, np.nan, rng.random(count).round(2)),
            "job": pd.Categorical(rng.choice(["nurse", "cook", "clerk"], count)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=count), "D"),
            "cat": pet,
            "dog": 1 - pet,
        }
    )


def images():
    """A bright one and two dark ones."""
    noise = np.random.default_rng(0).integers(100, size=(3, 4, 4, 3))
    return (noise + np.reshape([150, 0, 0], (3, 1, 1, 1))).astype(np.uint8)


def approve(rows):
    return (rows.age > 30) & (rows.job != "cook") & (rows.cat == 1) & (rows.day > "2020-06-01")


def explainers():
    """For each domain: an explainer, an input, and a batch of inputs."""
    rows, pictures = table(), images()
    quarters = np.array([[1, 4], [7, 9]]).repeat(2, axis=0).repeat(2, axis=1)
    tables = limpet.TabularExplainer(approve, rows, groups={"pet": ["cat", "dog"]})
    texts = limpet.TextExplainer(lambda texts: ["cold" in text for text in texts], TEXTS)
    bright = limpet.ImageExplainer(
        lambda batch: batch[:, 0, 0, 0] > 140, pictures, segments=quarters, channel_axis=-1
    )
    return {
        "table": (tables, rows[approve(rows)][:1], rows[:6]),
        "text": (texts, TEXTS[0], TEXTS),
        "image": (bright, pictures[0], pictures),
    }


def specimens():
    """Each name starts with the result's domain."""
    results, by_domain = {}, explainers()
    for domain, (explainer, x, xs) in by_domain.items():
        results[f"{domain}_anchor"] = explainer.anchor(x)
        results[f"{domain}_surrogate"] = explainer.surrogate(x, budget=100)
        if domain != "image":
            results[f"{domain}_counterfactuals"] = explainer.counterfactuals(x, n=2)
            results[f"{domain}_summary"] = explainer.summarize(xs, k=2)
    explainer, x, xs = by_domain["table"]
    for name in ("tree", "statistics"):
        results[f"table_{name}"] = explainer.surrogate(x, local_model=name, budget=200)
    results["table_surrogates"] = explainer.summarize(xs, k=1, method="surrogate", budget=100)
    results["table_failure"] = limpet.Failure.of(ValueError("no answer"))
    prices = limpet.TabularExplainer(lambda rows: rows.age * 1.5, xs.iloc[:, :3])
    results["table_range"] = prices.anchor(xs.iloc[0, :3], search=limpet.BeamSearch(1))
    tagger = limpet.TextExplainer(lambda texts: [[word[0] for word in t.split()] for t in texts])
    results["text_tag"] = tagger.anchor(TEXTS[0], target=At(1))
    return results


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    results = specimens()
    for name, result in results.items():
        result.save(FOLDER / f"{name}.json")
    pair = [results["table_anchor"], results["table_failure"]]
    limpet.Batch(pair, pair[0].cost, ["first", "second"]).save(FOLDER / "table_batch.jsonl")

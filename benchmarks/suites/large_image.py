"""Memory on a photograph of 4000 × 3000 pixels, with default settings.

The model looks at a corner mark and costs nothing. Each image gets an anchor and a surrogate.
"Most MB" is the operating system's own high-water mark for the whole process, over the tasks so
far. "Result MB" is the anchor as JSON.
"""

import json
import resource
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.datasets import data_file
from benchmarks.measure import Explanation, Run, measure
from benchmarks.report import Goal

TASKS = ["uint8", "float32"]
ROWS = 1
MARK = np.s_[100:140, 100:140]


def photograph(dtype: str) -> np.ndarray:
    from PIL import Image

    pixels = np.array(Image.open(data_file("photos/dog.jpg")).resize((4000, 3000)), dtype=dtype)
    pixels[MARK] = 255
    return pixels


def sees_mark(batch: np.ndarray) -> np.ndarray:
    score = np.array([image[MARK].mean() / 255 for image in batch]) ** 4
    return np.column_stack([1 - score, score])


def limpet_both(model: Callable) -> tuple[Callable, Callable]:
    import limpet

    explainer = limpet.ImageExplainer(model)

    def read(x: np.ndarray, results: Any) -> dict:
        anchor, surrogate = results
        marked = set(anchor.schema.mask()[MARK].ravel().tolist())
        named = {condition.segment for condition in anchor.conditions}
        caught = anchor.certified and named == marked and surrogate.weights.idxmax() in marked
        return {"Caught": float(caught), "Result MB": len(json.dumps(anchor.to_dict())) / 1e6}

    return lambda x: (explainer.anchor(x), explainer.surrogate(x)), read


def run(build: Callable, task: str, rows: int) -> Run:
    result = measure(build, sees_mark, (photograph(task) for _ in range(rows)))
    unit = 1 if sys.platform == "darwin" else 1024
    result["figures"]["Most MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    return result


def audit(task: str, explanations: list[Explanation]) -> list[dict[str, float]]:
    return [explanation["answer"] for explanation in explanations]


CONTENDERS = {"limpet": partial(run, limpet_both)}
GOALS = [
    Goal("Most MB", lambda t: t.loc["limpet", "Most MB"].max(), "<", 2000),
    Goal("Mark caught", lambda t: t.loc["limpet", "Caught"].min(), "≥", 1),
]

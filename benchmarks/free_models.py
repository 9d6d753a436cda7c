"""Made-up inputs of any size, and models that cost almost nothing, so that overhead shows."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

JOBS = ["baker", "clerk", "driver", "farmer", "nurse", "pilot"]


def _two_classes(margin: Any) -> np.ndarray:
    chance = 0.5 + 0.5 * np.tanh(np.asarray(margin, dtype=float))
    return np.column_stack([1 - chance, chance])


def numbers(rows: int, columns: int) -> np.ndarray:
    """`numbers_model` gives the first row class 1."""
    table = np.random.default_rng(0).standard_normal((rows, columns))
    table[0, :2] = 1.2, -1.1
    return table


def numbers_model(rows: np.ndarray) -> np.ndarray:
    """A rule of two features."""
    return _two_classes(np.minimum(rows[:, 0] - 0.3, 0.2 - rows[:, 1]))


def weighted_model(rows: np.ndarray) -> np.ndarray:
    """Every column counts a little, so a rule is long."""
    width = rows.shape[1]
    return _two_classes(rows @ np.random.default_rng(1).standard_normal(width) / width**0.5)


def classes_model(classes: int, rows: np.ndarray) -> np.ndarray:
    """The class whose direction, in the first three columns, is nearest."""
    scores = np.exp(rows[:, :3] @ _directions(classes))
    return scores / scores.sum(axis=1, keepdims=True)


@cache
def _directions(classes: int) -> np.ndarray:
    directions = np.random.default_rng(1).standard_normal((3, classes))
    return directions / np.linalg.norm(directions, axis=0)


def people(rows: int, towns: int = 20) -> pd.DataFrame:
    """Integers, floats, strings and categories. `people_model` gives the first row class 1."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "income": rng.lognormal(10, 0.6, rows).round(2),
            "hours": rng.integers(5, 60, rows),
            "debt": rng.exponential(4000, rows),
            "job": rng.choice(JOBS, rows),
            "town": np.array([f"town {i}" for i in range(towns)])[rng.integers(towns, size=rows)],
            "plan": pd.Categorical(rng.choice(["basic", "plus", "family"], rows)),
            "region": pd.Categorical(rng.choice(["north", "east", "south", "west"], rows)),
        }
    )
    table.loc[0, ["age", "job"]] = 61, "nurse"
    return table


def people_model(rows: pd.DataFrame) -> np.ndarray:
    age, debt, nurse = map(np.asarray, (rows["age"], rows["debt"], rows["job"].array == "nurse"))
    return _two_classes((age - 55) / 10 + 1.5 * nurse - debt / 20_000)


def texts(count: int, words: int) -> list[str]:
    """Each has the two words that `texts_model` looks for."""
    rng = np.random.default_rng(0)
    table = np.array([f"word{i}" for i in range(2000)])[rng.zipf(1.3, (count, words)) % 2000]
    for row in table:
        row[rng.choice(words, 2, replace=False)] = "not", "bad"
    return [" ".join(row) for row in table]


def texts_model(batch: list[str]) -> np.ndarray:
    return _two_classes([("not" in t) + ("bad" in t) - 0.2 * ("word3" in t) - 1.5 for t in batch])


def images(count: int, side: int) -> np.ndarray:
    """Dim blocks of colour. `images_model` looks at two spots, which are bright in the first."""
    blocks = np.random.default_rng(0).integers(30, 120, (count, 8, 8, 3), dtype=np.uint8)
    blocks[0, [1, 6], [1, 5]] = 250
    return blocks.repeat(side // 8, axis=1).repeat(side // 8, axis=2)


def images_model(batch: np.ndarray) -> np.ndarray:
    batch = np.asarray(batch)
    side = batch.shape[1]
    spots = batch[:, [3 * side // 16, 13 * side // 16], [3 * side // 16, 11 * side // 16]]
    return _two_classes(spots.mean(axis=(1, 2)) / 50 - 4.4)


def grid(side: int, down: int, across: int) -> np.ndarray:
    """A mask of `down` × `across` segments."""
    return (np.arange(side) * down // side)[:, None] * across + np.arange(side) * across // side

"""The data sets of the benchmarks, as arrays of floats with categories as integer codes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

ADULT_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education_num", "marital", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours", "country", "income",
]  # fmt: skip


@dataclass(frozen=True)
class Dataset:
    x: np.ndarray
    y: np.ndarray
    feature_names: list[str]
    categories: dict[int, list[str]]  # column index -> the names of its codes
    class_names: list[str] | None  # None for a regression
    test_share: float


def data_file(name: str) -> Path:
    path = DATA / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: this benchmark reads its data from there.")
    return path


def adult() -> Dataset:
    frame = pd.read_csv(data_file("adult/adult.data"), names=ADULT_COLUMNS, skipinitialspace=True)
    features = frame.drop(columns=["fnlwgt", "education_num", "income"])
    return _balanced(features, frame["income"] == ">50K", ["<=50K", ">50K"])


def rcdv() -> Dataset:
    frame = pd.read_csv(data_file("recidivism/Data_1980.csv")).rename(columns=str.lower)
    flags = frame.iloc[:, :10].map({0: "no", 1: "yes"}.get)
    features = flags.join(frame.iloc[:, 10:15])
    return _balanced(features, frame["recid"] == 1, ["stays out", "returns to prison"])


def lending() -> Dataset:
    frame = pd.read_csv(data_file("lending/loans_2007_2011.csv.gz"))
    features = frame.iloc[:, :9].dropna()  # the peers take no missing values
    bad = frame.loc[features.index, "loan_status"].str.endswith("Charged Off")
    return _balanced(features, bad, ["good loan", "bad loan"])


def bank() -> Dataset:
    frame = pd.read_csv(data_file("bank-marketing/bank-additional.csv"), sep=";")
    return _balanced(frame.drop(columns="y"), frame["y"] == "yes", ["no", "yes"])


def spiral() -> Dataset:
    """MeLIME's toy problem: the length of a spiral, from a noisy point on it."""
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 4 * np.pi, 10_000)
    x = angle[:, None] * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.1, (len(angle), 2))
    length = (angle * np.sqrt(1 + angle**2) + np.arcsinh(angle)) / 2
    return Dataset(x, length, ["x1", "x2"], {}, None, test_share=0.3)


def _bundled(load: Callable) -> Dataset:
    bunch = load()
    classes = [str(name) for name in bunch.get("target_names", [])] or None
    names = [str(name) for name in bunch.feature_names]
    return Dataset(bunch.data, bunch.target, names, {}, classes, test_share=0.3)


def _balanced(features: pd.DataFrame, positive: pd.Series, class_names: list[str]) -> Dataset:
    """Encode the text columns, and keep as many rows of each class as the rarer one has."""
    columns, categories = [], {}
    for index, (_, column) in enumerate(features.items()):
        if not pd.api.types.is_numeric_dtype(column):
            column, names = pd.factorize(column, sort=True)
            categories[index] = list(names)
        columns.append(np.asarray(column, dtype=float))
    y = positive.to_numpy(dtype=int)
    rng, size = np.random.default_rng(0), np.bincount(y).min()
    kept = np.concatenate([rng.permutation(np.flatnonzero(y == label))[:size] for label in (0, 1)])
    x = np.column_stack(columns)
    return Dataset(x[kept], y[kept], list(features), categories, class_names, test_share=0.2)


DATASETS: dict[str, Callable[[], Dataset]] = {
    "adult": adult,
    "rcdv": rcdv,
    "lending": lending,
    "bank": bank,
    "spiral": spiral,
    "iris": lambda: _bundled(datasets.load_iris),
    "wine": lambda: _bundled(datasets.load_wine),
    "cancer": lambda: _bundled(datasets.load_breast_cancer),
    "diabetes": lambda: _bundled(datasets.load_diabetes),
}

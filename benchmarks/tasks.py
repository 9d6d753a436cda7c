"""A task is a data set, its split and a model fitted on it, named like "adult-gbt".

Data sets: adult, rcdv, lending, bank, spiral, iris, wine, cancer, diabetes.
Models: lr, gbt, nn, rf. Tasks are cached in `benchmarks/cache/`, so that every process, in either
environment, loads the very same model.
"""

import hashlib
import os
import pickle
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sklearn
import xgboost
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks import datasets

CACHE = Path(__file__).parent / "cache"
MODEL_LIBRARIES = f"scikit-learn=={sklearn.__version__} xgboost=={xgboost.__version__}"


@dataclass(frozen=True)
class Task:
    name: str
    model: Pipeline
    train: np.ndarray
    validation: np.ndarray  # empty unless asked for
    test: np.ndarray
    train_labels: np.ndarray
    test_labels: np.ndarray
    feature_names: list[str]
    categories: dict[int, list[str]]  # column index -> the names of its codes
    class_names: list[str] | None  # None for a regression


def load_task(name: str, *, validation: bool = False) -> Task:
    """Load a task, fitting it on first use.

    With `validation`, half of the test rows become validation rows: 80/10/10, as in the Anchors
    paper. The model is the same either way.
    """
    path = CACHE / f"{name}-{_recipe()}.pickle"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")  # another process may be reading `path`
        draft.write_bytes(pickle.dumps(_fit(name)))
        draft.replace(path)
    fields = pickle.loads(path.read_bytes())
    cut = len(fields["test"]) // 2 if validation else 0
    fields["validation"], fields["test"] = np.split(fields["test"], [cut])
    fields["test_labels"] = fields["test_labels"][cut:]
    return Task(name, **fields)


def _recipe() -> str:
    """A digest of all that a fitted model depends on."""
    sources = b"".join(Path(file).read_bytes() for file in (__file__, datasets.__file__))
    return hashlib.sha256(sources + MODEL_LIBRARIES.encode()).hexdigest()[:12]


def _fit(name: str) -> dict:
    dataset_name, kind = name.split("-")
    data = datasets.DATASETS[dataset_name]()
    order = np.random.default_rng(0).permutation(len(data.x))
    test, train = np.split(order, [round(data.test_share * len(order))])
    model = make_pipeline(_encoder(data), _estimator(kind, data))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(data.x[train], data.y[train])
    # The peers' NumPy 1 cannot unpickle NumPy 2's generators, and only training uses this one.
    vars(model[-1]).pop("_random_state", None)
    return {
        "model": model,
        "train": data.x[train],
        "test": data.x[test],
        "train_labels": data.y[train],
        "test_labels": data.y[test],
        "feature_names": data.feature_names,
        "categories": data.categories,
        "class_names": data.class_names,
    }


def _encoder(data: datasets.Dataset):
    if not data.categories:
        return StandardScaler()
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [("one_hot", one_hot, list(data.categories))], remainder=StandardScaler()
    )


def _estimator(kind: str, data: datasets.Dataset):
    """Models run on one thread: spare cores would hide the cost of a call."""
    regression = data.class_names is None
    if kind == "gbt":
        trees = xgboost.XGBRegressor if regression else xgboost.XGBClassifier
        return trees(n_estimators=400, max_depth=3, learning_rate=0.1, n_jobs=1, random_state=0)
    if kind == "nn":
        network = MLPRegressor if regression else MLPClassifier
        noisy = bool(data.categories)  # left to run, a network learns these tables' noise by heart
        return network(hidden_layer_sizes=(50, 50), early_stopping=noisy, random_state=0)
    return {"lr": LogisticRegression(max_iter=1000), "rf": RandomForestClassifier(random_state=0)}[
        kind
    ]

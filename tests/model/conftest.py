import numpy as np
import pandas as pd
import pytest

import limpet


@pytest.fixture(scope="session")
def rows():
    return np.random.default_rng(0).normal(size=(300, 3))


@pytest.fixture(scope="session")
def frame(rows):
    jobs = np.random.default_rng(1).choice(["nurse", "cook", "clerk"], len(rows))
    job = pd.Categorical(jobs, categories=["nurse", "cook", "clerk"])  # not in sorted order
    return pd.DataFrame({"age": rows[:, 0], "job": job, "pay": rows[:, 1]})


@pytest.fixture
def explain(rows):
    """An explainer of the three columns."""
    return lambda model, **options: limpet.TabularExplainer(model, rows, **options)


class Counting:
    def __init__(self, function):
        self.function, self.sizes = function, []

    def __call__(self, batch):
        self.sizes.append(len(batch))
        return self.function(batch)


@pytest.fixture
def counting():
    """Wraps a model, to keep the size of each batch."""
    return Counting

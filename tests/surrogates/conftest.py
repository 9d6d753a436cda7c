import numpy as np
import pandas as pd
import pytest

import limpet


@pytest.fixture(scope="session")
def numbers():
    return np.random.default_rng(0).normal(size=(500, 4)) * [1, 10, 0.1, 1]


@pytest.fixture(scope="session")
def mixed():
    rng, n = np.random.default_rng(0), 400
    pet = rng.integers(3, size=n)
    columns = {
        "rooms": rng.integers(1, 7, n),
        "income": np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(10, 0.5, n)),
        "job": pd.Categorical(rng.choice(["nurse", "cook", "clerk"], n)),
        "months": rng.choice([36, 60], n),
        "insured": rng.random(n) < 0.5,
        "ratio": rng.random(n).astype("float32"),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
        "id": [f"user {i}" for i in range(n)],
        "constant": 7,
    }
    pets = {f"pet_{name}": (pet == i).astype(int) for i, name in enumerate(["cat", "dog", "fish"])}
    return pd.DataFrame(columns | pets)


class Spy:
    """A model that keeps the batches it was given."""

    def __init__(self, function):
        self.function, self.batches = function, []

    def __call__(self, batch):
        self.batches.append(batch.copy())
        return self.function(batch)

    @property
    def rows(self):
        return sum(map(len, self.batches))


@pytest.fixture
def spy():
    return Spy


@pytest.fixture
def reloaded(tmp_path):
    def reload(result):
        result.save(tmp_path / "result.json")
        return limpet.load(tmp_path / "result.json")

    return reload

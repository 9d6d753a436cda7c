import numpy as np
import pytest
from sklearn.datasets import load_digits, load_sample_image
from sklearn.linear_model import LogisticRegression


@pytest.fixture(scope="session")
def photo():
    """A real photograph of 107 × 160 pixels."""
    return load_sample_image("china.jpg")[::4, ::4].copy()


@pytest.fixture(scope="session")
def quadrants():
    """A 16 × 16 mask whose ids are not consecutive."""
    return np.kron([[1, 4], [9, -2]], np.ones((8, 8), dtype=int))


@pytest.fixture(scope="session")
def digits():
    """Training images, test images, and a model's class probabilities."""
    images, labels = load_digits().images, load_digits().target
    fitted = LogisticRegression(C=0.01, max_iter=500).fit(
        images[:1500].reshape(-1, 64), labels[:1500]
    )
    return images[:1500], images[1500:], lambda b: fitted.predict_proba(b.reshape(len(b), -1))

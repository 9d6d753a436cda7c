import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

PRAISE, BLAME = ["great", "lovely", "superb", "fine"], ["awful", "dull", "cold", "poor"]
THINGS = ["room", "soup", "staff", "view", "bed", "tea", "garden", "price"]


@pytest.fixture(scope="session")
def reviews():
    """Made-up reviews and their labels."""
    rng = np.random.default_rng(0)
    labels = rng.choice(["bad", "good"], 1500).tolist()
    texts = []
    for label in labels:
        a, b, c = rng.choice(THINGS, 3)
        word = rng.choice(PRAISE if label == "good" else BLAME)
        texts.append(f"the {a} and the {b} near our {c} were {word} today")
    return texts, labels


@pytest.fixture(scope="session")
def naive_bayes(reviews):
    return make_pipeline(CountVectorizer(), MultinomialNB()).fit(*reviews)


class Needs:
    """Predicts 1 for a text that has all of `words`, and keeps every text that it is sent."""

    def __init__(self, *words):
        self.words, self.seen = set(words), []

    def __call__(self, texts):
        assert type(texts) is list and all(type(text) is str for text in texts)
        self.seen += texts
        return [int(self.words <= set(text.replace(".", " ").split())) for text in texts]


@pytest.fixture
def needs():
    return Needs

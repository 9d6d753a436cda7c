"""Small worlds in which the true precision of any rule is a sum, computed without limpet.

An input is a cell of a grid, with one axis for each feature, word or segment. A model is the
chance of answering 1 in each cell, and a distribution is a weight for each cell.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.stats import norm

import limpet
from limpet import generators

FAILING = 0.05
"""About how often a model breaks the rule that it otherwise follows."""
NOISE = {"deterministic": 0.0, "rarely noisy": 0.01, "noisy": FAILING}
"""How much of that is noise. The rest is cells, picked at random, that always fail."""


@dataclass
class Model:
    world: "World"
    chance: np.ndarray
    rng: np.random.Generator

    def __call__(self, batch):
        chance = self.chance[tuple(self.world.cells(batch).T)]
        return (self.rng.random(len(chance)) < chance).astype(int)


class World:
    """The instance is the cell of zeros. The model mostly answers 1 where `rule` holds."""

    shape: tuple[int, ...]
    rule: list[dict]
    budget = 4_000

    def __init__(self, noise, seed):
        self.rng = np.random.default_rng(seed)
        inside = self.meets(self.rule)
        broken = self.rng.random(self.shape) < FAILING - NOISE[noise]
        broken.flat[0] = False
        chance = np.where(inside & ~broken, 1 - NOISE[noise], 0.0)
        self.model = Model(self, chance, self.rng)

    def precision(self, rule, prediction=1):
        weights = self.weights(rule)
        ones = float((weights * self.model.chance).sum() / weights.sum())
        return ones if prediction else 1 - ones

    def meets(self, rule):
        return reduce(np.multiply.outer, self.allowed(rule))


def moved(weights, matrices):
    """The weights after each axis has taken a step of its own: a matrix of (from, to)."""
    for axis, matrix in enumerate(matrices):
        weights = np.moveaxis(np.tensordot(weights, matrix, (axis, 0)), -1, axis)
    return weights


class Rows(World):
    """Three integer columns and two categories, in a skewed population where they go together."""

    shape = (6,) * 5
    rule = ({"feature": "x0", "high": 2.5}, {"feature": "x3", "values": [0, 1, 2, 3]})
    categorical = (3, 4)
    budget = 30_000
    rows = 2_000

    def __init__(self, noise, seed):
        super().__init__(noise, seed)
        at = np.indices(self.shape)
        population = np.exp(-0.3 * abs(at[0] - at[1]) - 0.2 * at[2] + 0.5 * (at[3] == at[4]))
        self.population = population / population.sum()
        drawn = self.rng.choice(population.size, self.rows, p=self.population.ravel())
        self.data = np.column_stack(np.unravel_index(drawn, self.shape))
        self.counts = np.bincount(drawn, minlength=population.size).reshape(self.shape)
        self.columns = [np.bincount(column, minlength=6) / self.rows for column in self.data.T]
        self.x = np.zeros(5, dtype=int)
        self.explainer = limpet.TabularExplainer(
            self.model, self.data, categorical=self.categorical, random_state=seed
        )

    def cells(self, batch):
        return batch

    def allowed(self, rule):
        values, allowed = np.arange(6), np.ones((5, 6), dtype=bool)
        for condition in rule:
            among = allowed[int(condition["feature"][1:])]
            if condition.get("low") is not None:
                among &= values > condition["low"]
            if condition.get("high") is not None:
                among &= values <= condition["high"]
            among &= np.isin(values, condition.get("values", values))
            among &= ~np.isin(values, condition.get("excluded", []))
        return allowed

    def resampled(self, rule):
        def forcing(column, allowed):
            return np.where(allowed[:, None], np.eye(6), column * allowed / (column @ allowed))

        return moved(self.counts / self.rows, map(forcing, self.columns, self.allowed(rule)))


class Resample(Rows):
    generator = generators.Resample()

    def weights(self, rule):
        return self.resampled(rule)


class Observed(Rows):
    """The truth is the population's, of which the explainer has one sample."""

    generator = generators.Observed()
    rows = 20_000

    def weights(self, rule):
        return self.population * self.meets(rule)


class KDE(Rows):
    generator = generators.KDE(bandwidth=0.3)

    def weights(self, rule):
        centres = self.counts * self.meets(rule) + 2 * self.resampled(rule)
        noise = (self.noise(unit) * allowed for unit, allowed in enumerate(self.allowed(rule)))
        # A value that would leave the rule stays where it was.
        return moved(centres, [kept + np.diag(1 - kept.sum(axis=1)) for kept in noise])

    def noise(self, unit):
        column, bandwidth = self.columns[unit], self.generator.bandwidth
        if unit in self.categorical:
            return (1 - 0.4 * bandwidth) * np.eye(6) + 0.4 * bandwidth * column
        width = bandwidth * self.data[:, unit].std() * (1 - column.max())
        starts = np.arange(6)[:, None, None] + np.linspace(-0.495, 0.495, 100)  # random rounding
        edges = np.array([-np.inf, 0.5, 1.5, 2.5, 3.5, 4.5, np.inf])[:, None]
        return np.diff(norm.cdf((edges - starts) / width).mean(axis=2))


class Units(World):
    """Nine units. Level 0 keeps one, and each other level is something that can take its place."""

    shape = (2,) * 9
    key: str

    def allowed(self, rule):
        allowed = np.ones((9, self.shape[0]), dtype=bool)
        allowed[[condition[self.key] for condition in rule], 1:] = False
        return allowed

    def weights(self, rule):
        others = self.shape[0] - 1
        return self.independent([0.5] + [0.5 / others] * others) * self.meets(rule)

    def independent(self, chances):
        return reduce(np.multiply.outer, [np.array(chances)] * 9)


class Mask(Units):
    generator = generators.Mask()
    key, rule = "position", ({"position": 0, "text": "aa"},)
    x = "aa ba ca da ea fa ga ha ia"

    def __init__(self, noise, seed):
        super().__init__(noise, seed)
        self.explainer = limpet.TextExplainer(self.model, random_state=seed)

    def cells(self, batch):
        levels = {"a": 0, "K": 1, "b": 1, "c": 2}  # by a word's last letter; K ends the mask
        return np.array([[levels[word[-1]] for word in text.split()] for text in batch])


class Word2Vec(Mask):
    """Each word has two neighbours."""

    shape = (3,) * 9
    generator = generators.Word2Vec(
        {first + last: axis for first, axis in zip("abcdefghi", np.eye(9)) for last in "abc"}
    )


class Fill(Units):
    """A white image of 3 × 3 segments."""

    generator = generators.Fill(100)
    key, rule = "segment", ({"segment": 0},)
    x = np.full((6, 6), 255, dtype=np.uint8)

    def __init__(self, noise, seed):
        super().__init__(noise, seed)
        others = [np.full_like(self.x, shade) for shade in (100, 0)]
        segments = np.arange(9).reshape(3, 3).repeat(2, axis=0).repeat(2, axis=1)
        self.explainer = limpet.ImageExplainer(
            self.model, others, segments=segments, random_state=seed
        )

    def cells(self, batch):
        return 2 - batch[:, ::2, ::2].reshape(-1, 9) // 100


class Superimpose(Fill):
    """One of two other images shows through all the hidden segments."""

    shape = (3,) * 9
    generator = generators.Superimpose()

    def weights(self, rule):
        either = self.independent([0.5, 0.5, 0]) + self.independent([0.5, 0, 0.5])
        return either * self.meets(rule)


WORLDS = {
    "tables": (Resample, KDE, Observed),
    "text": (Mask, Word2Vec),
    "images": (Fill, Superimpose),
}

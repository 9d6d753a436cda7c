"""What a local model learns from, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from limpet.model.requests import Samples
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.values import Value

ROUNDING = 1e-12
"""Differences below this share of a number's size are noise in its last bits."""


class Scored(NamedTuple):
    """Neighbours. Terms are held as offsets from the instance's, to keep their digits."""

    offsets: np.ndarray
    scores: np.ndarray
    families: np.ndarray
    """See `Neighbourhood.families`; all 0 if there are none."""

    def part(self, start: int, stop: int | None = None) -> "Scored":
        return Scored(*(array[start:stop] for array in self))


@dataclass(frozen=True)
class Evidence:
    """The instance, and the neighbours scored so far."""

    origin: np.ndarray
    """The instance's own terms."""
    own_score: float
    binary: np.ndarray
    one_scale: bool
    offsets: np.ndarray
    scores: np.ndarray
    families: np.ndarray
    earlier: tuple[int, np.ndarray] | None = None
    """How many rows have been multiplied out already, and their `products`."""
    provisional: bool = False
    """Whether more draws are at hand, so that no one will read this fit's standard errors."""

    def __len__(self) -> int:
        return len(self.scores)

    def extended(self, batch: Scored) -> "Evidence":
        return replace(
            self,
            offsets=np.concatenate([self.offsets, batch.offsets]),
            scores=np.concatenate([self.scores, batch.scores]),
            families=np.concatenate([self.families, batch.families]),
            earlier=(len(self), self.products) if "products" in vars(self) else None,
            provisional=False,
        )

    def only(self, terms: np.ndarray) -> "Evidence":
        """As if no other term had varied."""
        offsets = np.zeros_like(self.offsets)
        offsets[:, terms] = self.offsets[:, terms]
        return replace(self, offsets=offsets, earlier=None)

    @cached_property
    def products(self) -> np.ndarray:
        """The sufficient statistic of a linear fit. Each mini-batch adds its own part."""
        done, products = self.earlier or (0, 0.0)
        return np.asarray(products + self.offsets[done:].T @ self.offsets[done:])

    @cached_property
    def centre(self) -> np.ndarray:
        return np.asarray(np.ones(len(self)) @ self.offsets / max(len(self), 1))

    @cached_property
    def spread(self) -> np.ndarray:
        """The local standard deviation of each term."""
        squares = np.einsum("ij,ij->j", self.offsets, self.offsets) / max(len(self), 1)
        variance = squares - self.centre**2
        return np.sqrt(np.where(variance > ROUNDING * squares, variance, 0.0))

    @cached_property
    def sizes(self) -> np.ndarray:
        """What turns a slope into a weight."""
        return np.where(self.binary, 1.0, self.spread)

    @cached_property
    def level(self) -> float:
        """The mean score."""
        return float(self.scores.sum()) / len(self) if len(self) else self.own_score

    @cached_property
    def variation(self) -> float:
        """The standard deviation of the scores; 0 if the model is flat here."""
        deviation = root_mean_square(self.scores - self.level)
        return deviation if deviation > ROUNDING * abs(self.level) else 0.0


@dataclass(frozen=True)
class Fit(Value):
    """A fitted local model."""

    weights: tuple[float, ...]

    def predict(self, offsets: np.ndarray) -> np.ndarray:
        """The score for terms that differ from the instance's by `offsets`."""
        raise NotImplementedError


class LocalModel(ABC):
    """A kind of small model that people can read."""

    name: str

    def draw(
        self, neighbourhood: Neighbourhood, start: int, count: int, rng: np.random.Generator
    ) -> Samples | None:
        """`count` samples to learn from after the first `start`; None for plain neighbours."""
        return None

    @abstractmethod
    def fit(self, evidence: Evidence) -> Fit: ...

    def fit_few(self, evidence: Evidence, most: int) -> Fit:
        """A fit on at most `most` terms."""
        weights = np.abs(self.fit(evidence).weights)
        return self.fit(evidence.only(np.argsort(-weights, kind="stable")[:most]))

    def change(self, before: Fit, after: Fit, evidence: Evidence) -> float:
        """How far the explanation moved, as a share of what there is to explain."""
        moved = np.subtract(after.weights, before.weights)
        return float(np.sqrt(moved @ moved) / (np.linalg.norm(after.weights) or 1.0))


def root_mean_square(values: np.ndarray) -> float:
    return float(values @ values / len(values)) ** 0.5 if len(values) else np.nan


def floats(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.tolist())

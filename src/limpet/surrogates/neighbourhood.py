"""What a domain offers the surrogate loop."""

from abc import abstractmethod
from collections.abc import Hashable

import numpy as np

from limpet.model.requests import Samples, Source


class Neighbourhood(Source):
    """Realistic inputs near one instance, and the terms in which people read them."""

    names: tuple[Hashable, ...]
    """One for each term: a column, a word, a segment, a pixel."""
    binary: np.ndarray
    """Which terms are 1 where a sample has the instance's own value, and 0 elsewhere."""
    distribution: str
    """What the samples are: "rows near the data", "masked texts"."""
    mini_batch: int
    """Samples between two tests of convergence."""
    dear: bool = True
    """Whether the model's cost is in its rows, as for text and images, or in its calls."""
    budget: int = 1_000
    """Most inputs for the model, unless the user gives a budget."""
    tolerance: float = 0.05
    """The loop stops once a mini-batch changes weights and error by less than this share."""
    one_scale: bool = False
    """Whether all terms share a unit, as pixels do. One that hardly varies then hardly counts."""
    families: np.ndarray | None = None
    """For each sample of the last `draw`, the real input that it grew from, counted from 0. What
    a few such inputs share by chance is then counted in the standard errors."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        """The next `count` neighbours."""

    @abstractmethod
    def terms(self, samples: Samples) -> np.ndarray:
        """(samples, names). `schema.terms` must give the same for the same inputs."""

    def isolated(self, units: np.ndarray, rng: np.random.Generator) -> Samples:
        """For each entry of `units`, the instance with only that term changed."""
        samples = self.instance.repeat(len(units), axis=0)
        rows = np.arange(len(units))
        samples[rows, units] = self.draw(len(units), rng)[rows, units]
        return samples

    def notes(self) -> list[str]:
        """What a reader of the surrogate should also know."""
        return []

"""What a domain offers the counterfactual search."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.model.requests import Samples, Source


@dataclass(frozen=True)
class Limits:
    """What a counterfactual may change, as the user gave it."""

    frozen: Sequence[Hashable] = ()
    vary: Sequence[Hashable] | None = None
    ranges: Mapping[Hashable, Any] | None = None


class Moves(Source):
    """Realistic changes to one instance. Every sample is in its final form and within limits."""

    dear: bool = True
    """Whether the model's cost is in its rows, as for text and images, or in its calls."""

    @abstractmethod
    def propose(self, effort: int, leads: Samples, rng: np.random.Generator) -> Samples:
        """Candidates for round `effort`, from 0, bolder each time; none when there are no more.
        `leads` are the misses that came closest so far, best first."""

    @abstractmethod
    def shrink(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """Candidates like these, and nearer to the instance."""

    @abstractmethod
    def effort(self, samples: Samples) -> np.ndarray:
        """How large and how unrealistic each change is. Lower is better."""

    @abstractmethod
    def changes(self, sample: np.ndarray) -> list[tuple[Hashable, Any, Any]]:
        """What one sample changes: (feature or unit, before, after), as JSON data."""

    def changed(self, samples: Samples) -> np.ndarray:
        """Which units each sample changes. Diverse examples change different ones."""
        return np.asarray((samples != self.instance) & (samples == samples))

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
    unit_noun: str = "segment"
    """What `describe` calls a unit."""
    most_alike: float = 1.0
    """An example with a higher `likeness` to an earlier one is a repeat, and is left out."""
    shrink_rounds: int = 4
    """Most times that the best examples are shrunk."""
    untried: str | None = None
    """What else could be tried, for a search that finds nothing."""

    @abstractmethod
    def propose(self, effort: int, leads: Samples, rng: np.random.Generator) -> Samples:
        """Candidates for round `effort`, from 0, bolder each time; none when there are no more.
        `leads` are the misses that came closest so far, best first."""

    @abstractmethod
    def shrink(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """Candidates like these, and nearer to the instance."""

    @abstractmethod
    def effort(self, samples: Samples) -> np.ndarray:
        """How large and how unrealistic each change is: above 0, and lower is better."""

    @abstractmethod
    def changes(self, sample: np.ndarray) -> list[tuple[Hashable, Any, Any]]:
        """What one sample changes: (feature or unit, before, after), as JSON data."""

    def changed(self, samples: Samples) -> np.ndarray:
        """Which units each sample changes. Diverse examples change different ones."""
        return np.asarray((samples != self.instance) & (samples == samples))

    def likeness(self, samples: Samples, other: np.ndarray) -> np.ndarray:
        """How far each sample repeats the changes of one `other`, from 0 to 1."""
        theirs = self.changed(other[None])[0]
        return np.asarray(self.changed(samples)[:, theirs].sum(axis=1) / max(theirs.sum(), 1))

    def describe(self, unit: Any, before: Any, after: Any) -> str:
        """One of `changes`, in words."""
        return f"{self.unit_noun} {unit}: {before} → {after}"

    def notes(self) -> list[str]:
        """What a reader of the counterfactuals should also know."""
        return []

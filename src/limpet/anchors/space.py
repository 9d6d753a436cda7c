"""What a domain offers the anchor algorithms."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.model.outputs import Outputs
from limpet.model.requests import Request, Samples, Source
from limpet.model.targets import Target
from limpet.schema import Condition, Rule


@dataclass(frozen=True)
class Levels:
    """Each unit (a feature, word or segment) takes one of a few levels: bins, categories, or
    kept and changed. A condition allows some of a unit's levels, the instance's own among them."""

    mass: np.ndarray
    """(units, most levels): the share of free draws at each level."""
    ordered: np.ndarray
    """(units,): how many of the first levels lie in order, and may only be allowed as a run."""
    own: np.ndarray
    """(units,): the instance's level."""


class Space(Source):
    """The draws around one instance, under any rule. Samples have one column for each unit."""

    levels: Levels
    distribution: str
    """What the draws are, to finish "holds on 95% of ...": "resampled rows"."""
    population: str
    """What `coverage` is a share of: "the data"."""
    dear: bool = True
    """Whether the model's cost is in its rows, as for text and images, or in its calls."""
    forces: bool = True
    """Whether a rule is forced on free draws, or selects the ones that meet it."""
    independent: bool = False
    """Whether a draw under one rule that happens to meet a tighter one is a fair draw under it."""
    observed: bool = False
    """Whether `fresh` gives real inputs, each once."""
    required: tuple[int, ...] = ()
    """Units that a search should keep in every rule, such as the word whose tag is explained."""

    @abstractmethod
    def sample(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        """Draws that meet the rule, for the search."""

    @abstractmethod
    def classify(self, samples: Samples) -> np.ndarray:
        """The level of each unit in each sample."""

    @abstractmethod
    def condition(self, unit: int, allowed: np.ndarray) -> Condition:
        """The condition that allows these levels of the unit."""

    @abstractmethod
    def arrange(self, conditions: Sequence[Condition]) -> Rule:
        """Conditions in the input's order, or an error if they make no sense here."""

    @abstractmethod
    def holds(self, rule: Rule, samples: Samples) -> np.ndarray:
        """Which samples meet the rule."""

    @abstractmethod
    def coverage(self, rule: Rule) -> float:
        """The share of the population that meets the rule."""

    def prepare(self, target: Target, own: Outputs) -> None:
        """Learn what is being explained, before any draw is made."""

    def sample_each(
        self, rules: Sequence[Rule], count: int, rng: np.random.Generator
    ) -> list[Samples]:
        """Draws under each rule, from the same random numbers: they should differ only where
        the rules make them, as equal rows are sent to the model once."""
        seed = rng.integers(2**63)
        return [self.sample(rule, count, np.random.default_rng(seed)) for rule in rules]

    def fresh(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        """Independent draws for a certificate. Fewer than `count` means that no more exist."""
        return self.sample(rule, count, rng)

    def admits(self, rule: Rule, outputs: Outputs) -> np.ndarray:
        """Which draws meet the rule's conditions on the output, such as a neighbour's tag."""
        return np.ones(len(outputs), dtype=bool)

    def loosened(self, condition: Condition) -> Condition | None:
        """A condition on the output that could stand in for this one: a word's tag for the word."""
        return None

    def real(self, rule: Rule, count: int, rng: np.random.Generator) -> Request | None:
        """Up to `count` real inputs that meet the rule and that the search did not see."""
        return None

    def typical(self, count: int, rng: np.random.Generator) -> Request:
        """Inputs whose outputs show the model's usual spread."""
        return Request(self, self.sample((), min(count, 32), rng))

    def survey(self, count: int, rng: np.random.Generator) -> list[Request]:
        """About `count` inputs that show the model at every level, best shared by all
        explanations. The first request holds free draws."""
        return [Request(self, self.sample((), count, rng))]

    def finer(self, units: np.ndarray) -> tuple["Space", np.ndarray] | None:
        """This space with the instance's level of those units split around it, and each new
        level's old one. None where there is nothing to split."""
        return None

    def memo(self) -> dict[Any, Any]:
        """Room for a search to keep what it derives from a shared survey."""
        return {}

    def blanks(self, rng: np.random.Generator) -> tuple[Samples, str] | None:
        """Inputs with nothing left of the instance, and what to say if they keep the prediction."""
        return None

    def advice(self) -> list[str]:
        """What may explain why no rule was certified."""
        return []

    def notes(self, rule: Rule) -> list[str]:
        """What a reader of this rule should also know."""
        return []

"""The user's own texts, as evidence on a rule."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from limpet.anchors.space import Space
from limpet.errors import InputError
from limpet.model.requests import Samples
from limpet.schema import Condition, Record, Rule
from limpet.text.copies import Texts
from limpet.text.schema import TextSchema, in_order


class Corpus(Texts):
    """A sample is the index of one text."""

    population = "the corpus"

    def __init__(self, texts: Sequence[str], schema: TextSchema) -> None:
        self.texts, self.schema = texts, schema
        self._met: dict[Rule, np.ndarray] = {}
        self._spelling: dict[str, np.ndarray] = {}

    def records(self, samples: Samples) -> tuple[Record, ...]:
        return tuple(self.texts[index] for index in samples[:, 0])

    def meets(self, rule: Rule) -> np.ndarray:
        if rule not in self._met:
            met = np.ones(len(self.texts), dtype=bool)
            for word in in_order(rule):
                met &= self._spells(word.text)
            met[met] = self.schema.applies(rule, list(compress(self.texts, met.tolist())))
            self._met[rule] = met
        return self._met[rule]

    def _spells(self, word: str) -> np.ndarray:
        """Which texts have these letters anywhere. Rules share words, and so this work."""
        if word not in self._spelling:
            self._spelling[word] = np.array([word in text for text in self.texts])
        return self._spelling[word]

    def coverage(self, rule: Rule) -> float:
        return float(self.meets(rule).mean())

    def shuffled(self, rule: Rule, rng: np.random.Generator) -> Samples:
        """Texts that meet the rule, a common one as often as its share. Copies are no new
        evidence, so there are no more of them than there are distinct texts."""
        covered = self.covered(rule)
        return rng.permutation(covered)[: len(set(self.records(covered)))]

    def covered(self, rule: Rule) -> Samples:
        """The texts that meet the rule."""
        indices = [i for i in np.flatnonzero(self.meets(rule)).tolist() if self.texts[i].strip()]
        return np.array(indices, dtype=np.int32).reshape(-1, 1)


class CorpusSpace(Corpus, Space):
    """Checks one rule on the real texts that meet it, each at most once."""

    distribution = "texts like those of the corpus"
    forces = False
    observed = True

    def __init__(self, texts: Sequence[str], schema: TextSchema, rule: Rule) -> None:
        super().__init__(texts, schema)
        self._covered = self.covered(self.arrange(rule))
        if not len(self._covered):
            words = ", ".join(f"“{word.text}”" for word in in_order(rule))
            raise InputError(
                f"No text of data has {words}, letter for letter and in that order, so there is "
                f"nothing to check the rule on. Write one condition for each of the "
                f"{schema.split.replace('custom', 'units')}, or give a text that meets it as x."
            )
        self.instance = self._covered[:1]
        self._unseen: Samples | None = None

    def arrange(self, conditions: Sequence[Condition]) -> Rule:
        return tuple(in_order(conditions))

    def holds(self, rule: Rule, samples: Samples) -> np.ndarray:
        return np.asarray(self.meets(rule)[samples[:, 0]])

    def sample(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        return rng.choice(self.covered(rule), count)

    def fresh(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        unseen = self.shuffled(rule, rng) if self._unseen is None else self._unseen
        self._unseen = unseen[count:]
        return unseen[:count]

    def classify(self, samples: Samples) -> np.ndarray:
        raise NotImplementedError("Rules are checked on a corpus, never searched for.")

    def condition(self, unit: int, allowed: np.ndarray) -> Condition:
        raise NotImplementedError("Rules are checked on a corpus, never searched for.")

"""The draws for an anchor on one text."""

from collections.abc import Sequence

import numpy as np

from limpet.anchors.certificate import Tally
from limpet.errors import InputError
from limpet.masks import MaskSpace
from limpet.model.outputs import Outputs, plain
from limpet.model.parts import At
from limpet.model.requests import Request
from limpet.model.targets import Label, Target
from limpet.schema import Condition, Rule
from limpet.text.copies import Copies, Rewording
from limpet.text.corpus import Corpus
from limpet.text.schema import Tag, Word, find_in_order, in_order

NEIGHBOURS = 2
"""How far from an explained tag the tags of other words may serve as conditions."""


class TextSpace(Copies, MaskSpace):
    other_generators = "another generator, such as MaskedLM() or SimilarWords()"

    def __init__(self, rewording: Rewording, data: Sequence[str]) -> None:
        super().__init__(len(rewording.choices))
        self.load(rewording)
        self._corpus = Corpus(data, self.schema) if data else None
        self._tags: Sequence[object] = ()
        self._admitted: dict[frozenset[Condition], Tally] = {}
        self._notes = ["The template was the same in every draw."] if self.schema.template else []

    @property
    def population(self) -> str:  # type: ignore[override]
        return self._corpus.population if self._corpus else self.distribution

    def prepare(self, target: Target, own: Outputs) -> None:
        """If one unit's tag is being explained, that unit belongs in the rule."""
        tags, units = plain(own.raw[0]), self.text.units
        if not (isinstance(target, At) and own.task == "structured" and isinstance(tags, tuple)):
            return
        if len(tags) == len(units) and "" in self.choices[0]:
            raise InputError(
                "Deleting words would move the position that At names. Leave out generator, or "
                'give one that replaces them, such as Mask("UNK").'
            )
        if len(tags) == len(units):
            self._tags, self.required = tags, (target.position % len(units),)
        elif isinstance(tags[0], str):
            self._notes.append(
                f"The model gave {len(tags)} outputs for {len(units)} units. If they are tags, "
                "give its own tokenizer as units=, so that positions match."
            )
        if isinstance(tags[0], str) or self._tags:
            self._corpus = None  # a position means nothing in another text

    def unit_of(self, condition: Condition) -> int:
        assert isinstance(condition, Word | Tag) and condition.position is not None
        return condition.position

    def condition(self, unit: int, allowed: np.ndarray) -> Condition:
        return Word(position=int(unit), text=self.text.units[unit])

    def loosened(self, condition: Condition) -> Condition | None:
        unit = self.unit_of(condition)
        if not (self.required and 0 < abs(unit - self.required[0]) <= NEIGHBOURS):
            return None
        tag = self._tags[unit]
        return Tag(unit, tag) if isinstance(tag, str | int) else None

    def arrange(self, conditions: Sequence[Condition]) -> Rule:
        tags = [condition for condition in conditions if isinstance(condition, Tag)]
        words = in_order(condition for condition in conditions if not isinstance(condition, Tag))
        for tag in tags:
            if tag.position not in range(len(self.text.units)):
                raise InputError(f"This text has no position {tag.position}; they count from 0.")
        placed = [Word(position=unit, text=self.text.units[unit]) for unit in self._place(words)]
        return tuple(sorted(dict.fromkeys([*placed, *tags]), key=self.unit_of))

    def _place(self, words: list[Word]) -> list[int]:
        """Where this text has the words: where they say or, as for any other text, in order."""
        units = self.text.units
        at = dict(enumerate(units))
        placed = [w.position for w in words if w.position in at and at[w.position] == w.text]
        loose = [word.text for word in words if word.position is None]
        if len(placed) + len(loose) < len(words):
            placed, loose = [], [word.text for word in words]
        if (found := find_in_order(loose, units)) is None:
            wanted = ", ".join(f"“{word}”" for word in loose)
            raise InputError(
                f"This text does not have {wanted}, letter for letter and in that order. Write "
                f"one condition for each unit; its units begin {list(units[:12])}."
            )
        return [*placed, *found]

    def admits(self, rule: Rule, outputs: Outputs) -> np.ndarray:
        admitted = np.ones(len(outputs), dtype=bool)
        if tags := [condition for condition in rule if isinstance(condition, Tag)]:
            for tag in tags:
                admitted &= At(tag.position, Label(tag.tag)).holds(outputs)
            seen = Tally(int(admitted.sum()), int((~admitted).sum()))
            self._admitted[frozenset(rule)] = self._admitted.get(frozenset(rule), Tally()) + seen
        return admitted

    def coverage(self, rule: Rule) -> float:
        words = tuple(condition for condition in rule if isinstance(condition, Word))
        if words == rule:
            return self._corpus.coverage(rule) if self._corpus else super().coverage(rule)
        tagged = self._admitted.get(frozenset(rule), Tally()).precision
        # Until it is measured, a tag counts for no more than the word that bears it.
        return super().coverage(rule) if tagged is None else super().coverage(words) * tagged

    def real(self, rule: Rule, count: int, rng: np.random.Generator) -> Request | None:
        if not self._corpus or any(condition.on_output for condition in rule):
            return None
        return Request(self._corpus, self._corpus.shuffled(rule, rng)[:count])

    def typical(self, count: int, rng: np.random.Generator) -> Request:
        return self.real((), min(count, 100), rng) or super().typical(count, rng)

    def notes(self, rule: Rule) -> list[str]:
        return self._notes

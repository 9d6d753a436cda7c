"""The changes for counterfactuals of one text: the fewer units, the better."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from limpet.errors import InputError
from limpet.masks import KEPT
from limpet.model.requests import Samples
from limpet.surrogates.moves import Limits, Moves
from limpet.text.copies import Copies, Rewording

GROUPS = 32
"""A longer text is changed in this many stretches, and `shrink` halves the ones that work."""
TRIES = 96
LEADS = 3
ROUNDS = 12
PARTS = 8


class TextMoves(Copies, Moves):
    shrink_rounds = 24

    def __init__(self, rewording: Rewording, limits: Limits) -> None:
        units, choices = rewording.text.units, list(rewording.choices)
        super().__init__(len(units))
        free = range(len(units)) if limits.vary is None else _positions(limits.vary, units)
        self.free = np.setdiff1d(free, _positions(limits.frozen, units)).astype(int)
        for name, words in (limits.ranges or {}).items():
            if not isinstance(words, list | tuple | set) or not all(
                isinstance(w, str) for w in words
            ):
                raise InputError(f"ranges must give a list of words for {name!r}, not {words!r}.")
            for unit in _positions([name], units):
                if allowed := sorted(set(words) - {units[unit]}):
                    choices[unit] = dict.fromkeys(allowed, 1.0)
                else:
                    self.free = self.free[self.free != unit]
        self.load(replace(rewording, choices=choices))
        if self.options.max() == 1 and rewording.text.kind == "words" and not limits.ranges:
            self.untried = (
                "Words were only hidden. To try others in their place, give generator=MaskedLM(), "
                "or with a corpus Word2Vec()."
            )

    def propose(self, effort: int, leads: Samples, rng: np.random.Generator) -> Samples:
        """One more change to the text or to each lead, and then ever larger random ones."""
        if effort >= ROUNDS or not len(self.free):
            return self.instance[:0]
        bases = leads[:LEADS] if effort and len(leads) else self.instance
        groups = np.zeros((min(GROUPS, len(self.free)), self.instance.shape[1]), dtype=bool)
        for row, group in zip(groups, np.array_split(self.free, len(groups))):
            row[group] = True
        if self.options[self.free].max() > 1:
            groups = np.tile(groups, (max(1, TRIES // (len(groups) * len(bases))), 1))
        changes = self.change(np.tile(groups, (len(bases), 1)), rng)
        extended = np.where(changes == KEPT, bases.repeat(len(groups), axis=0), changes)
        scattered = np.zeros((8 * (effort > 1), self.instance.shape[1]), dtype=bool)
        share = 1 - 0.6 ** (effort - 1) if effort + 1 < ROUNDS else 1
        scattered[:, self.free] = rng.random((len(scattered), len(self.free))) < share
        return np.concatenate([extended, self.change(scattered, rng)])

    def shrink(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """Each sample with one change undone or, if it has many, with some of them undone."""
        smaller = [self.instance[:0]]
        for sample in samples[(samples != KEPT).sum(axis=1) > 1]:
            changed = np.flatnonzero(sample)
            parts = np.array_split(changed, min(len(changed), PARTS))
            if len(changed) > 3:
                parts += np.array_split(changed, 2)
            if len(changed) > PARTS:
                parts += [rng.permutation(changed)[: len(changed) // 2] for _ in range(PARTS)]
            undone = np.tile(sample, (len(parts), 1))
            for row, part in zip(undone, parts):
                row[part] = KEPT
            smaller.append(undone)
        return np.concatenate(smaller)

    def effort(self, samples: Samples) -> np.ndarray:
        """The number of changes. Among equals, likelier replacements come first."""
        count = (samples != KEPT).sum(axis=1)
        return np.asarray(count + 0.5 * (samples / self.options).sum(axis=1) / np.maximum(count, 1))

    def changes(self, sample: np.ndarray) -> list[tuple[Hashable, Any, Any]]:
        return [
            (unit, self.text.units[unit], list(self.choices[unit])[sample[unit] - 1])
            for unit in np.flatnonzero(sample).tolist()
        ]

    def describe(self, unit: Any, before: Any, after: Any) -> str:
        return f"“{before}” (position {unit}) " + (f"→ “{after}”" if after else "deleted")


def _positions(names: Iterable[Hashable], units: tuple[str, ...]) -> list[int]:
    """The units that `frozen`, `vary` or `ranges` names: by position, or every one of a word."""
    positions = []
    for name in names:
        if not (found := [i for i, unit in enumerate(units) if name in (i, unit)]):
            raise InputError(
                f"This text has no unit {name!r}. Name a unit by its text, or by its position "
                f"from 0 to {len(units) - 1}."
            )
        positions += found
    return positions

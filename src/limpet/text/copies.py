"""Copies of one text in which some units are replaced."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limpet.masks import KEPT, Masked
from limpet.model.requests import Samples, Source
from limpet.schema import Record
from limpet.text.schema import TextSchema
from limpet.text.units import Text, has_letter, is_letter

SLOT = "{text}"
MOST_CHARACTERS = 2**22
"""In one call of the model."""

Choices = dict[str, float]
"""What may replace one unit, best first, with weights. The empty string deletes it."""


@dataclass(frozen=True)
class Rewording:
    """A text, and what a generator would put in place of each unit."""

    text: Text
    choices: Sequence[Choices]
    schema: TextSchema
    distribution: str


class Texts(Source):
    """Any source of texts. Results keep them bare, and the model gets them in the template."""

    schema: TextSchema
    kin = "texts"

    def inputs(self, samples: Samples) -> list[str]:
        template, texts = self.schema.template, self.records(samples)
        return [template.replace(SLOT, text) for text in texts] if template else list(texts)


class Copies(Texts, Masked):
    """In a sample, code 0 keeps a unit and code k puts its k-th choice in its place."""

    def load(self, rewording: Rewording) -> None:
        self.text, self.choices = rewording.text, rewording.choices
        self.schema, self.distribution = rewording.schema, rewording.distribution
        self.batch_size = int(np.clip(MOST_CHARACTERS // len(self.text.whole), 1, 256))
        cells = [cell for unit in range(len(self.choices)) for cell in self._cells_of(unit)]
        self._cells = np.array(cells, dtype=object)
        self._joints = list(filter(self._is_joint, range(1, len(self.choices))))
        self.options = np.array([len(choices) for choices in self.choices])
        self._first = np.cumsum(self.options + 1) - self.options - 1
        # Unit i's shares fill the stretch from i to i + 1, so that one search serves all units.
        weights = np.array([w for choices in self.choices for w in (0, *choices.values())], float)
        totals = np.add.reduceat(weights, self._first)
        self._ends = np.cumsum(weights / np.repeat(totals, self.options + 1))

    def replacements(self, count: int, rng: np.random.Generator) -> Samples:
        if self.options.max() == 1:
            return super().replacements(count, rng)
        units = len(self.options)
        cells = np.searchsorted(self._ends, np.arange(units) + rng.random((count, units)))
        return np.clip(cells - self._first, 1, self.options).astype(np.int32)

    def records(self, samples: Samples) -> tuple[Record, ...]:
        end = self.text.gaps[-1]
        cells = self._cells[samples + self._first]
        for unit in self._joints:
            fused = (samples[:, unit - 1] != KEPT) & (samples[:, unit] != KEPT)
            cells[fused, unit] = [cell and f" {cell}" for cell in cells[fused, unit]]
        texts = ["".join(row) + end for row in cells.tolist()]
        # Deleting the first units would leave the space that followed them.
        return tuple(texts if self.text.gaps[0] else (text.lstrip(" ") for text in texts))

    def _is_joint(self, unit: int) -> bool:
        """Whether two marks meet here, as in "?!". If both become words, they need a space."""
        text = self.text
        if text.gaps[unit] or text.kind == "characters":
            return False
        return not has_letter(text.units[unit - 1][-1] + text.units[unit][0])

    def _cells_of(self, unit: int) -> list[str]:
        """The unit and each of its choices, with the gap before. A change never runs into a
        neighbour: masking the stop in "bad." gives "bad UNK", which still has the word."""
        units, gaps = self.text.units, self.text.gaps
        own, gap, spaced = units[unit], gaps[unit], self.text.kind != "characters"
        touches = unit > 0 and not gap and spaced
        before = touches and is_letter(units[unit - 1][-1])
        last = unit + 1 == len(units)
        after = not last and not gaps[unit + 1] and spaced and is_letter(units[unit + 1])
        deleted = (gap or " ") if after else gap.removesuffix(" ") if spaced else gap
        start, end = " " if before else gap, " " if after else ""
        return [gap + own, *(start + new + end if new else deleted for new in self.choices[unit])]

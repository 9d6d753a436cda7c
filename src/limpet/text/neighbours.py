"""The neighbours for a surrogate of one text."""

from collections import Counter

import numpy as np

from limpet.masks import MaskNeighbourhood
from limpet.model.requests import Samples
from limpet.text.copies import Copies, Rewording


class TextNeighbourhood(Copies, MaskNeighbourhood):
    """A term is named by its unit, and by its position too if the unit is repeated."""

    def __init__(self, rewording: Rewording, radius: float | None) -> None:
        units = rewording.text.units
        times = Counter(units)
        names = [unit if times[unit] == 1 else f"{unit} ({i})" for i, unit in enumerate(units)]
        super().__init__(names, radius)
        self.load(rewording)


class OneWordAway(TextNeighbourhood):
    """MeLIME's neighbours: the text with one unit replaced."""

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        # The text itself takes a turn. Without it, the terms would sum to a constant, and the
        # weights could not be told from the intercept.
        turns = np.resize(rng.permutation(len(self.names) + 1), count)
        return self.isolated(turns, rng)

"""The draws for anchors under `KDE`."""

from typing import Any

import numpy as np

from limpet.model.requests import Samples
from limpet.schema import Rule
from limpet.tabular.jitter import Jitter
from limpet.tabular.rules import clause, forced
from limpet.tabular.spaces import TableSpace
from limpet.tabular.table import Row, Table

SCOTT_SHARE = 0.125
"""Scott's rule suits one smooth hump. Tables have several, so the kernels are narrower."""
SWAP_SHARE = 0.4
"""The chance that a category is drawn anew, as a share of the bandwidth. Without it a rule would
only have to fit the rows at hand."""
UNSEEN_ROWS = 2
"""A few rows say little about the next one, so resampled rows join them with this much weight."""


class KernelSpace(TableSpace):
    """A real row that meets the rule, with noise. A value that the noise takes out of the rule
    stays as it was."""

    distribution = "rows near real ones"
    forces = False

    def __init__(self, table: Table, row: Row, random_state: int, bandwidth: float | None) -> None:
        super().__init__(table, row, random_state)
        self.jitter, (rows, features) = Jitter.of(table), table.data.shape
        scott = rows ** (-1 / (features + 4))
        self.bandwidth = SCOTT_SHARE * scott if bandwidth is None else bandwidth
        # A column that is mostly one value, such as zero, stays mostly that value.
        variety = table.derived("variety", lambda: 1 - self.grid.mass[self.jitter.numbers].max(1))
        self.widths = self.bandwidth * self.jitter.scale * variety

    def sample(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        return self._near(self.split.learn, rule, count, rng)

    def fresh(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        return self._near(np.arange(len(self.table.data)), rule, count, rng)

    def _near(self, rows: np.ndarray, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        meeting = self.meeting(rule, rows)
        real = rng.random(count) < len(meeting) / (len(meeting) + UNSEEN_ROWS)
        chosen = rows[rng.integers(len(rows), size=count)]
        chosen[real] = meeting[rng.integers(len(meeting), size=real.sum())]
        (centres,) = forced(self.table, self.row, [rule], chosen, rng)
        samples = self.jitter.shake(centres, self.widths, SWAP_SHARE * self.bandwidth, rng)
        for each in (clause(self.table, condition) for condition in rule):
            left = ~each.meets(samples[:, each.unit])
            samples[left, each.unit] = centres[left, each.unit]
        return samples

    def _survey_name(self) -> Any:
        return self.distribution, self.bandwidth

    def _survey(self, count: int, rng: np.random.Generator) -> list[Samples]:
        return [self.sample((), count, rng)]

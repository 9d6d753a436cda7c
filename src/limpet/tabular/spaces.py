"""The draws for anchors on tables."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from limpet.anchors.space import Levels, Space
from limpet.errors import InputError
from limpet.model.requests import Request, Samples
from limpet.schema import Condition, Rule
from limpet.streams import Streams
from limpet.tabular.grid import Bins, Grid
from limpet.tabular.rules import arrange, clause, covered, forced
from limpet.tabular.schema import some
from limpet.tabular.table import Row, Table, TableSource

GRID_ROWS = 20_000
LONG_RULE = 7
FEW_ROWS = 50


class Split:
    """The rows that a search may learn from, and those held back from it."""

    def __init__(self, table: Table, held_share: float, random_state: int) -> None:
        order = Streams(random_state)("split").permutation(len(table.data))
        held = int(held_share * len(order))
        self.learn, self.held = order[held:], order[:held] if held else order
        self.grid = Grid.learn(table.features, table.data[np.sort(self.learn[:GRID_ROWS])])
        self.memo: dict[Any, Any] = {}


class TableSpace(TableSource, Space):
    """What the three distributions share. They differ in how they draw under a rule."""

    population = "the data"
    dear = False

    def __init__(self, table: Table, row: Row, random_state: int) -> None:
        super().__init__(table, row)
        if len(table.data) == 1:
            raise InputError(
                "The data has one row, so every draw would be that row and any rule would hold. "
                "Give typical rows, such as the model's training set."
            )
        share = self._held_share()
        self.split = table.derived(
            ("split", share, random_state), lambda: Split(table, share, random_state)
        )
        self._use(self.split.grid)

    def _held_share(self) -> float:
        # A small table has no rows to spare: there, real precision is measured on all of them.
        return 0.4 if len(self.table.data) >= 1500 else 0.0

    def _use(self, grid: Grid) -> None:
        self.grid = grid
        self.levels = Levels(grid.mass, grid.ordered, grid.classify(self.instance)[0])

    def classify(self, samples: Samples) -> np.ndarray:
        return self.grid.classify(samples)

    def condition(self, unit: int, allowed: np.ndarray) -> Condition:
        axis, code = self.grid.axes[unit], float(self.instance[0, unit])
        if isinstance(axis, Bins):
            return axis.condition(allowed)
        return axis.condition(allowed, code, self.table.cell(self.row, unit, code))

    def arrange(self, conditions: Sequence[Condition]) -> Rule:
        return arrange(self.table, conditions)

    def holds(self, rule: Rule, samples: Samples) -> np.ndarray:
        meets = np.ones(len(samples), dtype=bool)
        for each in (clause(self.table, condition) for condition in rule):
            codes = samples[:, each.unit]
            meets &= each.meets(codes)
            if each.unit in self.row.unseen:
                own = each.condition.meets_values([self.row.unseen[each.unit]])
                meets &= own | (codes != each.feature.unseen_code)
        return meets

    def coverage(self, rule: Rule) -> float:
        return np.count_nonzero(covered(self.table, rule)) / len(self.table.data)

    def meeting(self, rule: Rule, rows: np.ndarray) -> np.ndarray:
        """Those of the data's `rows` that meet the rule."""
        return np.asarray(rows[covered(self.table, rule)[rows]])

    def real(self, rule: Rule, count: int, rng: np.random.Generator) -> Request | None:
        rows = self.meeting(rule, self.split.held)
        samples = self.table.rows(rng.choice(rows, min(count + 1, len(rows)), replace=False))
        return Request(self, self._without_instance(samples)[:count])

    def _without_instance(self, samples: Samples) -> Samples:
        """The instance agrees with itself, which proves nothing. Its equals are other rows."""
        alike = (samples == self.instance) | (np.isnan(samples) & np.isnan(self.instance))
        alike[:, [unit for unit in self.row.unseen if self.table.features[unit].opaque]] = True
        return np.delete(samples, np.flatnonzero(alike.all(axis=1))[:1], axis=0)

    def typical(self, count: int, rng: np.random.Generator) -> Request:
        rows = self.split.learn[:count]
        return Request(
            self, self.table.rows(rows), shared=("typical", self._held_share(), len(rows))
        )

    def survey(self, count: int, rng: np.random.Generator) -> list[Request]:
        name = (self._survey_name(), count)
        if name not in self.split.memo:
            self.split.memo[name] = self._survey(count, rng)
        return [
            Request(self, part, shared=(name, i)) for i, part in enumerate(self.split.memo[name])
        ]

    def _survey_name(self) -> Any:
        return self.distribution

    def _survey(self, count: int, rng: np.random.Generator) -> list[Samples]:
        return [self.table.rows(self.split.learn[:count])]

    def memo(self) -> dict[Any, Any]:
        guides: dict[Any, Any] = self.split.memo.setdefault("guides", {})
        return guides

    def finer(self, units: np.ndarray) -> tuple[Space, np.ndarray] | None:
        axes, parents = list(self.grid.axes), {}
        for unit in units:
            axes[unit], parents[unit] = axes[unit].finer(self.instance[0, unit], self._column(unit))
        if all(new.size == old.size for new, old in zip(axes, self.grid.axes)):
            return None
        space = copy.copy(self)
        space._use(self.grid.with_axes(axes))
        width = space.levels.mass.shape[1]
        old = np.tile(np.arange(width).clip(max=self.levels.mass.shape[1] - 1), (len(axes), 1))
        for unit, levels in parents.items():
            old[unit, : len(levels)] = levels
        return space, old

    def _column(self, unit: int) -> np.ndarray:
        return self.table.data[:, unit]

    def advice(self) -> list[str]:
        opaque = [feature.field.name for feature in self.table.features if feature.opaque]
        if not opaque:
            return []
        return [
            f"No condition can be on {some(opaque)}, taken for ids or free text. If that is "
            "wrong, give such a column a numeric or date dtype."
        ]

    def notes(self, rule: Rule) -> list[str]:
        rows = len(self.table.data)
        few = f"The data has only {rows} rows, and the claim reaches no further. Give more."
        return self.outside() + [few] * (rows < FEW_ROWS)


class ResampleSpace(TableSpace):
    """A whole row of the data, with each value that breaks a condition drawn anew."""

    distribution = "resampled rows"

    def sample(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        return self.sample_each([rule], count, rng)[0]

    def sample_each(
        self, rules: Sequence[Rule], count: int, rng: np.random.Generator
    ) -> list[Samples]:
        rows = self.split.learn[rng.integers(len(self.split.learn), size=count)]
        return forced(self.table, self.row, rules, rows, rng)

    def fresh(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        rows = rng.integers(len(self.table.data), size=count)
        return forced(self.table, self.row, [rule], rows, rng)[0]

    def _survey(self, count: int, rng: np.random.Generator) -> list[Samples]:
        """Real rows, then rows with some values swapped. Those part the features that go
        together, and bring out rare values."""
        (real,) = super()._survey(count // 2, rng)
        rows = self.grid.rows
        mixed = np.ascontiguousarray(rows[rng.integers(len(rows), size=count - len(real))])
        swapped = rng.random(mixed.shape) < 0.4
        for unit, levels in enumerate(self.grid.levels.T):
            weight = np.cumsum(self.grid.mass[unit, levels] ** -0.5)
            donors = weight.searchsorted(rng.random(swapped[:, unit].sum()) * weight[-1])
            mixed[swapped[:, unit], unit] = rows[donors, unit]
        return [real, mixed]

    def notes(self, rule: Rule) -> list[str]:
        advice = (
            "This rule is long because resampling also makes rows unlike any real one. For a "
            "shorter rule on realistic rows, give generator=limpet.generators.KDE() or Observed()."
        )
        return super().notes(rule) + [advice] * (len(rule) >= LONG_RULE)


class ObservedSpace(TableSpace):
    """Real rows only. The certificate reads the held-out ones in order, and never goes back."""

    distribution = "unseen real rows"
    observed = True
    forces = False

    def __init__(self, table: Table, row: Row, random_state: int) -> None:
        super().__init__(table, row, random_state)
        self._read = [0]  # shared with finer copies of this space

    def _held_share(self) -> float:
        return 0.6

    def _column(self, unit: int) -> np.ndarray:
        return self.table.data[self.split.learn, unit]

    def sample(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        return self.table.rows(self.meeting(rule, self.split.learn)[:count])

    def fresh(self, rule: Rule, count: int, rng: np.random.Generator) -> Samples:
        # Rows passed over are spent too: knowing that they broke this rule would bias the next.
        unread = self.split.held[self._read[0] :]
        places = np.flatnonzero(covered(self.table, rule)[unread])[: count + 1]
        samples = self._without_instance(self.table.rows(unread[places]))
        if len(samples) > count:
            samples, places = samples[:count], places[:count]
        self._read[0] += len(unread) if len(samples) < count else int(places[-1]) + 1
        return samples

    def real(self, rule: Rule, count: int, rng: np.random.Generator) -> Request | None:
        return None

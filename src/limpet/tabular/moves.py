"""Counterfactual rows: a few features take other values from the data."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from limpet.model.requests import Samples
from limpet.rounding import roundest, show_number
from limpet.surrogates.moves import Limits, Moves
from limpet.tabular.move_costs import Costs, Reference
from limpet.tabular.move_limits import choices_within, storable
from limpet.tabular.table import Row, Table, TableSource

ROUNDS = 12
DRAWS = 256
"""Candidates of one kind in an early round."""
MOST_CELLS = 2**21
"""A cap on candidates times features, for wide tables."""
STEPS = np.array([0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, np.inf])
"""The sizes of change that are tried on one number, in standard deviations."""
MOST_CATEGORIES = 40
WAYS_BACK = np.array([0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 0.96])
"""The shares of a number's change that are kept when it shrinks."""


class EditMoves(TableSource, Moves):
    dear = False
    shrink_rounds = 40

    def __init__(self, table: Table, row: Row, limits: Limits, random_state: int) -> None:
        super().__init__(table, row)
        self.choices, self._obstacles = choices_within(table, row, limits)
        reference = table.derived(
            ("reference", random_state), lambda: Reference(table, random_state)
        )
        self.costs, self.scale = Costs(reference, row.codes), reference.scale
        self.ordered = reference.ordered
        self.most = max(32, MOST_CELLS // len(table.features))
        self.near = table.rows(self.costs.near)
        self.start = self._start()
        """The instance, moved into its ranges."""
        self.near = self._within_limits(self.near)
        self._edits = self._single_edits()
        self._shrunk: set[bytes] = set()

    def propose(self, effort: int, leads: Samples, rng: np.random.Generator) -> Samples:
        """Single edits and pieces of nearby rows; then more edits to the `leads`, and rows from
        all over the data, which need no scores to find."""
        if effort >= ROUNDS or not len(self._edits[0]):
            return self.instance[:0]
        draws = min(DRAWS * 2 ** min(effort // 2, 3), self.most // 4)
        if not effort:
            kinds = [self.start, self._edited(self.start, rng), self._pieces(self.near, 2, rng)]
            return np.concatenate(kinds)
        anywhere = self.table.rows(rng.integers(len(self.table.data), size=draws))
        anywhere = self._within_limits(anywhere)
        scattered = self.start.repeat(draws, axis=0)
        for _ in range(effort + 1):
            scattered = self._edited_once(scattered, rng)
        kinds = [self._pieces(self.near, effort + 2, rng), scattered]
        if effort > 1 or not len(leads):
            kinds += [self.near[:draws], anywhere]
        if len(leads):
            kinds += [self._edited(leads[:4], rng), self._crossed(leads, rng)]
            if effort > 1:
                kinds.append(self._nudged(leads[rng.integers(len(leads), size=draws)], rng))
        return np.concatenate(kinds)

    def shrink(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """Undo some changes, move numbers part of the way back, and let a small second edit
        stand in for part of a large one."""
        fresh = [sample for sample in samples if sample.tobytes() not in self._shrunk]
        self._shrunk.update(sample.tobytes() for sample in fresh)
        room = max(8, self.most // (2 * len(samples)))
        kinds = [self.instance[:0]]
        for sample in fresh:
            units = np.flatnonzero(sample != self.start[0])
            units = units[sample[units] == sample[units]]
            smaller = self._part_way(
                sample, rng.permutation(units[self.ordered[units]])[: room // 8]
            )
            kinds += [self._undone(sample, units, room, rng), smaller]
            if len(smaller) and len(units) <= 2:
                helped = smaller[rng.integers(len(smaller), size=24)]
                kinds.append(self._pieces(self.near[: len(helped)], 1, rng, helped))
        return np.concatenate(kinds)

    def effort(self, samples: Samples) -> np.ndarray:
        return self.costs.effort(samples, self.changed(samples))

    def likeness(self, samples: Samples, other: np.ndarray) -> np.ndarray:
        """A change that a range forces is no repeat. Another category or direction is half of one,
        and a number moved the same way a little less than one, the further it lands."""
        units = np.flatnonzero((other != self.start[0]) & (other == other))
        if not len(units):
            return np.ones(len(samples))
        start, values = self.start[0, units], samples[:, units]
        with np.errstate(invalid="ignore"):
            same_way = self.ordered[units] & ((values > start) == (other[units] > start))
            apart = np.fmin(np.abs(values - other[units]) / self.scale[units], 1)
        repeats = np.where(same_way, 1 - apart / 5, np.where(values == other[units], 1, 0.5))
        return np.asarray((repeats * (values != start)).mean(axis=1))

    def changes(self, sample: np.ndarray) -> list[tuple[Hashable, Any, Any]]:
        def cell(unit: int, code: float) -> Any:
            return self.table.cell(self.row, unit, float(code))

        return [
            (self.table.features[u].field.name, cell(u, self.instance[0, u]), cell(u, sample[u]))
            for u in np.flatnonzero(self.changed(sample[None])).tolist()
        ]

    def describe(self, unit: Any, before: Any, after: Any) -> str:
        feature = self.table.features[self.table.schema.unit(unit)]

        def show(cell: Any) -> str:
            if feature.single_precision and isinstance(cell, float):
                return show_number(float(str(np.float32(cell))))
            return feature.field.show(cell)

        return f"{unit}: {show(before)} → {show(after)}"

    def notes(self) -> list[str]:
        return [*self._obstacles, *self.outside()]

    def _start(self) -> Samples:
        start = self.instance.copy()
        for unit, choices in self.choices.items():
            if not choices.must_change:
                continue
            usual = self.near[np.isin(self.near[:, unit], choices.values), unit]
            if self.ordered[unit] and not np.isnan(start[0, unit]):
                start[:, unit] = choices.nearest(start[:, unit])
            else:
                start[0, unit] = (
                    usual[0] if len(usual) else choices.values[len(choices.values) // 2]
                )
        return start

    def _within_limits(self, rows: Samples) -> Samples:
        """Rows with the start's value wherever their own is not allowed."""
        allowed = self.start.repeat(len(rows), axis=0)
        for unit, choices in self.choices.items():
            values = rows[:, unit]
            nearest = choices.nearest(values)
            usable = np.isfinite(values) if self.ordered[unit] else nearest == values
            usable &= values != self.start[0, unit]
            allowed[usable, unit] = nearest[usable]
        return allowed

    def _single_edits(self) -> tuple[np.ndarray, np.ndarray]:
        """(units, values): categories, and steps of every size up and down."""
        units, values = [np.empty(0, dtype=int)], [np.empty(0)]
        for unit, choices in self.choices.items():
            options = choices.values
            if self.ordered[unit] and len(options) > 2 * len(STEPS):
                steps = np.concatenate([-STEPS, STEPS]) * self.scale[unit]
                wanted = np.nan_to_num(self.start[0, unit]) + steps
                options = np.unique(choices.nearest(np.clip(wanted, options[0], options[-1])))
            units.append(np.full(len(options), unit))
            values.append(options)
        return np.concatenate(units), np.concatenate(values)

    def _edited(self, bases: Samples, rng: np.random.Generator) -> Samples:
        """Each base with each single edit, or with as many as there is room for."""
        units, values = self._edits
        room = min(self.most // 2, MOST_CATEGORIES * len(self.choices) + 2 * DRAWS) // len(bases)
        edits = np.tile(rng.permutation(len(units))[:room], len(bases))
        samples = bases.repeat(len(edits) // len(bases), axis=0)
        samples[np.arange(len(edits)), units[edits]] = values[edits]
        return samples

    def _edited_once(self, samples: Samples, rng: np.random.Generator) -> Samples:
        units, values = self._edits
        edits = rng.integers(len(units), size=len(samples))
        samples[np.arange(len(edits)), units[edits]] = values[edits]
        return samples

    def _pieces(
        self, rows: Samples, count: int, rng: np.random.Generator, bases: Samples | None = None
    ) -> Samples:
        """For each row, a base (by default the start) with `count` of the row's other values."""
        rows = rows[: self.most // 4]
        bases = self.start if bases is None else bases[: len(rows)]
        differs = (rows != self.start) & (rows == rows)
        # Large differences are taken most often, so the piece lands near its row.
        chance = rng.random(rows.shape) * self.costs.sizes(rows, differs) * differs
        least = np.sort(chance, axis=1)[:, -min(count, rows.shape[1]), None]
        return np.where(differs & (chance >= least), rows, bases)

    def _crossed(self, leads: Samples, rng: np.random.Generator) -> Samples:
        """Every pair of leads joined, and all of them: the changes double with each round."""
        changed = leads != self.start
        pairs = np.where(changed[:, None], leads[:, None], leads[None])
        joined = leads[changed.argmax(axis=0), np.arange(leads.shape[1])]
        return np.concatenate([pairs.reshape(-1, leads.shape[1]), joined[None]])

    def _nudged(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """One number of each sample moved by a large or tiny step, to reach a narrow target."""
        numbers = [unit for unit in self.choices if self.ordered[unit]]
        which = rng.choice(numbers, len(samples)) if numbers else np.empty(0, dtype=int)
        for unit in np.unique(which).tolist():
            rows, choices = np.flatnonzero(which == unit), self.choices[unit]
            size = self.scale[unit] * 10 ** rng.uniform(-4, 0, len(rows))
            wanted = np.nan_to_num(samples[rows, unit]) + size * rng.choice([-1, 1], len(rows))
            if choices.continuous:
                wanted = storable(self.table.features[unit], roundest(wanted, wanted + size / 2))
                samples[rows, unit] = np.clip(wanted, choices.values[0], choices.values[-1])
            else:
                samples[rows, unit] = choices.nearest(wanted)
        return samples

    def _undone(
        self, sample: np.ndarray, units: np.ndarray, room: int, rng: np.random.Generator
    ) -> Samples:
        """The sample with some of its changes undone: in every way, if they are few."""
        count = len(units)
        if count <= 6:
            undone = (np.arange(1, 2**count)[:, None] >> np.arange(count)) % 2 == 1
        else:
            draws = min(DRAWS // 2, room)
            single = rng.permutation(count)[:draws, None] == np.arange(count)
            undone = np.concatenate([single, rng.random((draws, count)) < rng.random((draws, 1))])
        samples = sample[None].repeat(len(undone), axis=0)
        samples[:, units] = np.where(undone, self.start[0, units], sample[units])
        return samples

    def _part_way(self, sample: np.ndarray, units: np.ndarray) -> Samples:
        """The sample with each of these numbers, and then all of them, part of the way back."""
        ways = len(WAYS_BACK)
        samples = sample[None].repeat(ways * (len(units) + (len(units) > 1)), axis=0)
        for place, unit in enumerate(units.tolist()):
            start = np.nan_to_num(self.start[0, unit])
            values = self.choices[unit].nearest(start + WAYS_BACK * (sample[unit] - start))
            samples[place * ways : (place + 1) * ways, unit] = samples[-ways:, unit] = values
        return samples

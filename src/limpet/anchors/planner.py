"""Finds, on a guide alone, the widest rules that should be precise enough.

The guide sorts each unit's levels from the instance's own to the most harmful, so a condition is
just how many of them to allow: an *option*. A plan picks one option for each unit, and one array
operation rates every plan that differs from the current one in a single unit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limpet.anchors.guide import Guide
from limpet.anchors.space import Levels, Space
from limpet.schema import Rule

import os
E = lambda k, v: float(os.environ.get(k, v))
CONDITION_COST = E("KAPPA", 0.15)
"""What a condition must be worth, in log coverage. People have to read it."""
STAND_INS = 16
SWINGS = int(E("SWINGS", 1))
PICK = np.random.default_rng(0).integers(STAND_INS, size=(64, 4096), dtype=np.uint8)


@dataclass(frozen=True)
class Plan:
    rule: Rule
    """Weightiest condition first."""
    risk: float
    """The share of draws that the guide expects to fail."""
    worth: float
    """Log coverage, less the cost of the conditions."""


class Planner:
    def __init__(
        self, space: Space, guide: Guide, free: np.ndarray, rows: int, longest: int | None
    ) -> None:
        """`free` holds the levels of free draws; risks are rated on `rows` of them."""
        self.space, self.guide = space, guide
        self.longest = len(guide.units) if longest is None else longest
        self.rank, key = _ranks(guide, space.levels)
        order = np.argsort(self.rank, axis=1)
        lanes = np.arange(len(order))[:, None]
        mass = space.levels.mass[guide.units][lanes, order]
        mass[:, 0] += 1e-9  # where the data has nothing like the instance, its own value stands in
        self.owner, self.depth, self.unrestricted = _options(key[lanes, order], mass)
        reach = mass.cumsum(axis=1)
        self.log_mass = np.log(reach[self.owner, self.depth - 1])
        self.restricts = np.ones(len(self.owner))
        self.restricts[self.unrestricted] = 0

        free = free.T[guide.units]
        inside = self.rank[lanes, free][self.owner] < self.depth[:, None].astype(np.uint8)
        self.population, self.bits = inside.shape[1], _pack(inside)
        if space.forces:
            picked = np.arange(rows) % inside.shape[1]
            own_terms = guide.terms[lanes, free[:, picked]].astype(np.float32)
            stand_ins = self._stand_ins(guide.terms[lanes, order], reach, rows)
            self.terms = np.where(inside[:, picked], own_terms[self.owner], stand_ins)
        else:
            self.inside = inside
            self.row_risk = guide.risk(guide.intercept + guide.terms[lanes, free].sum(axis=0))
        self._rated: dict[bytes, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def plans(self, risks: Sequence[float]) -> list[Plan]:
        """For each risk, the worthiest plan within it, or else the safest there is."""
        plan = self.unrestricted
        for _ in range(SWINGS):
            plan = self._tighten(plan, min(risks) * 0.9)
            plan = self._loosen(plan, max(risks) * 1.2)
        self._tighten(plan, risks[len(risks) // 2])
        bases, risk, worth = (np.array(part) for part in zip(*self._rated.values()))
        allowed = worth > -np.inf
        safest = np.where(allowed, risk, np.inf).min()
        chosen = []
        for limit in risks:
            limit = max(limit, safest * 1.05)
            base, option = divmod(int(np.where(risk <= limit, worth, -np.inf).argmax()), len(self.owner))
            chosen.append(self._moved(bases[base], option))
        return [self._written(plan) for plan in {plan.tobytes(): plan for plan in chosen}.values()]

    def pruned(self, plan: Plan, most_risk: float) -> list[Plan]:
        """The plan less one condition, wherever the guide is unsure that it is needed."""
        return [p for p in self._without[plan.rule] if p.risk <= most_risk]

    def _tighten(self, plan: np.ndarray, aim: float) -> np.ndarray:
        """Take the moves that cut the most risk for their cost, until `aim` is met."""
        while True:
            risk, worth = self._rate(plan)
            now = plan[0]
            if risk[now] <= aim:
                return plan
            odds = _log_odds(np.maximum(risk, aim))
            gain, gap = odds[now] - odds, odds[now] - _log_odds(aim)
            gain[worth == -np.inf] = 0
            if gain.max() < min(0.02, gap):
                return plan
            # Small steps would be as good, and many more.
            bold = gain >= min(gain.max() * 0.999, max(E("STEP", 0.3), gap * E("FRAC", 0.15)))
            value = np.where(bold, gain / (np.maximum(worth[now] - worth, 0) + 0.01), -1)
            plan = self._moved(plan, int(value.argmax()))

    def _loosen(self, plan: np.ndarray, limit: float) -> np.ndarray:
        """Take the moves that win the most for their risk, while it stays within `limit`."""
        while True:
            risk, worth = self._rate(plan)
            now = plan[0]
            gain = np.where(risk <= max(limit, risk[now]), worth - worth[now], 0)
            if gain.max() < 0.04:
                return plan
            harm = np.maximum(_log_odds(risk) - _log_odds(risk[now]), 0)
            value = np.where(gain >= 0.04, gain / (harm + 0.05), -1)
            plan = self._moved(plan, int(value.argmax()))

    def _moved(self, plan: np.ndarray, option: int) -> np.ndarray:
        plan = plan.copy()
        plan[self.owner[option]] = option
        return plan

    def _rate(self, plan: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each option, the risk and the worth of `plan` with that option put in."""
        name = plan.tobytes()
        if name not in self._rated:
            replaced = plan[self.owner]
            others = _all_but_one(self.bits[plan])
            covered = np.bitwise_count(self.bits & others[self.owner]).sum(axis=1)
            # Where hardly a row is covered, the product of the shares still tells plans apart.
            apart = np.exp(self.log_mass + (self.log_mass[plan].sum() - self.log_mass[replaced]))
            length = self.restricts + (self.restricts[plan].sum() - self.restricts[replaced])
            worth = np.log(covered / self.population + 0.03 * apart + 1e-300) - CONDITION_COST * length
            worth[length > self.longest] = -np.inf
            risk = self._forced_risk(plan) if self.space.forces else self._selected_risk(others, covered)
            self._rated[name] = plan, risk, worth
        return self._rated[name][1:]

    def _forced_risk(self, plan: np.ndarray) -> np.ndarray:
        current = self.terms[plan]
        sums = (current.sum(axis=0) + np.float32(self.guide.intercept) - current)[self.owner]
        sums += self.terms
        return self.guide.mean_risk(sums)

    def _selected_risk(self, others: np.ndarray, covered: np.ndarray) -> np.ndarray:
        rest = np.unpackbits(others.view(np.uint8), axis=1, count=self.population)
        failing = np.einsum("or,or->o", self.inside, (rest * self.row_risk)[self.owner])
        return np.asarray((failing + E("PRI", 0.5)) / (covered + 2 * E("PRI", 0.5)))

    def _stand_ins(self, terms: np.ndarray, reach: np.ndarray, rows: int) -> np.ndarray:
        """For each option and row, the term of a value drawn to replace one that breaks it."""
        # All units' cumulative masses on one line, so that one search finds every quantile.
        line = (reach + 2 * np.arange(len(reach))[:, None]).ravel()
        quantiles = (np.arange(STAND_INS) + 0.5) / STAND_INS
        wanted = reach[self.owner, self.depth - 1, None] * quantiles + 2 * self.owner[:, None]
        table = terms.ravel()[line.searchsorted(wanted)].astype(np.float32)
        picks = np.random.default_rng(0).integers(STAND_INS, size=(len(reach), rows))
        return table.take(picks[self.owner] + STAND_INS * np.arange(len(table))[:, None])

    def _written(self, plan: np.ndarray) -> Plan:
        risk, worth = self._rate(plan)
        lanes = np.flatnonzero(self.restricts[plan])
        lanes = lanes[np.argsort(-risk[self.unrestricted[lanes]], kind="stable")]
        rule = tuple(
            self.space.condition(int(self.guide.units[lane]), self.rank[lane] < self.depth[plan[lane]])
            for lane in lanes
        )
        self.__dict__.setdefault("_without", {})[rule] = [
            Plan(rule[:i] + rule[i + 1 :], float(risk[option]), float(worth[option]))
            for i, option in enumerate(self.unrestricted[lanes])
        ]
        return Plan(rule, float(risk[plan[0]]), float(worth[plan[0]]))


def _ranks(guide: Guide, levels: Levels) -> tuple[np.ndarray, np.ndarray]:
    """Each level's place in its unit's order, and the safety that the order follows."""
    own, ordered = levels.own[guide.units].astype(int)[:, None], levels.ordered[guide.units, None]
    own_terms = np.take_along_axis(guide.terms, own, axis=1)
    key = guide.safety(guide.intercept + own_terms.sum() - own_terms + guide.terms)
    place = np.arange(key.shape[1])
    in_run, empty = place < ordered, levels.mass[guide.units] == 0
    # A run of bins grows outwards, so a bin is only as safe as the worst on the way to it.
    centre = np.where(own < ordered, own, np.where(in_run, key, -np.inf).argmax(1, keepdims=True))
    way = np.where(empty | (place == own), np.inf, key)
    right = np.minimum.accumulate(np.where(place >= centre, way, np.inf), axis=1)
    left = np.minimum.accumulate(np.where(place <= centre, way, np.inf)[:, ::-1], axis=1)[:, ::-1]
    sorting = np.where(in_run, np.minimum(left, right), np.where(empty, -np.inf, key))
    sorting[place == own] = np.inf
    distance = np.where(place == own, -1, np.abs(place - centre))
    return np.lexsort((distance, -sorting)).argsort(axis=1).astype(np.uint8), key


def _options(key: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The options worth rating, as their units and depths, and each unit's unrestricted one."""
    reach = mass.cumsum(axis=1)
    mean = (key * mass).cumsum(axis=1) / reach
    # Stop only before a level that is in the data and less safe than those before it.
    useful = np.ones(key.shape, dtype=bool)
    useful[:, :-1] = (mass[:, 1:] > 0) & (key[:, 1:] < mean[:, :-1]) & (mean[:, :-1] > mean[:, -1:] + E("USE", 0.05))
    owner, last = np.nonzero(useful)
    return owner, last + 1, np.flatnonzero(last == key.shape[1] - 1)


def _pack(inside: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(inside), math.ceil(inside.shape[1] / 64) * 8), dtype=np.uint8)
    packed[:, : math.ceil(inside.shape[1] / 8)] = np.packbits(inside, axis=1)
    return packed.view(np.uint64)


def _all_but_one(bits: np.ndarray) -> np.ndarray:
    """For each row of bits, the AND of all the other rows."""
    others = np.full_like(bits, 2**64 - 1)
    others[1:] = np.bitwise_and.accumulate(bits[:-1])
    others[:-1] &= np.bitwise_and.accumulate(bits[:0:-1])[::-1]
    return others


def _log_odds(risk: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.log((risk + 1e-6) / (1 + 1e-6 - risk)))

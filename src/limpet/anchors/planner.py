"""Finds, on a guide alone, the widest rules that should be precise enough.

The guide sorts each unit's levels from the instance's own to the most harmful, so a condition is
just how many of them to allow: an *option*. A plan picks one option for each unit, and one array
operation rates every plan that differs from the current one in a single unit.
"""

import math
from collections.abc import Sequence

import numpy as np

from limpet.anchors.guide import Guide
from limpet.anchors.plan import Part, Plan, distinct, worth
from limpet.anchors.scout import Scout
from limpet.anchors.space import Levels

STAND_INS = 16
SWINGS = ((0.05, 4.0), (0.3, 1.8))
"""Greedy moves get stuck, so the plan swings from well under the aim to well over it."""
MOST_MOVES = 60


class Planner:
    def __init__(self, scout: Scout, rows: int, longest: int | None, forces: bool) -> None:
        """Risks are rated on `rows` of the scout's free draws, forced to meet the plan, or else
        on all those that meet it by themselves."""
        space, guide = scout.probe.space, scout.guide
        self.space, self.guide, self.forces = space, guide, forces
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

        free = scout.free_levels.T[guide.units]
        inside = self.rank[lanes, free][self.owner] < self.depth[:, None].astype(np.uint8)
        self.population, self.bits = inside.shape[1], _pack(inside)
        if forces:
            picked = np.arange(rows) % inside.shape[1]
            own_terms = guide.terms[lanes, free[:, picked]].astype(np.float32)
            stand_ins = self._stand_ins(guide.terms[lanes, order], reach, rows)
            self.terms = np.where(inside[:, picked], own_terms[self.owner], stand_ins)
        else:
            self.inside = inside
            self.row_risk = guide.risk(guide.sums(scout.free_levels)).astype(np.float32)
        self._rated: dict[bytes, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def plans(self, risks: Sequence[float]) -> list[Plan]:
        """For each risk, the worthiest plan within it, or else the safest there is."""
        plan, aim = self.unrestricted, risks[len(risks) // 2]
        if self._rate(reached := self._tighten(plan, aim))[0][reached[0]] > aim:
            # No one condition helps where features offset one another. Work down from them all.
            plan = np.flatnonzero(np.diff(self.owner, prepend=-1))
            plan = self._loosen(plan, aim) if len(plan) <= self.longest else reached
        for low, high in SWINGS:
            plan = self._loosen(self._tighten(plan, low * aim), high * aim)
        self._tighten(plan, aim)
        bases, risk, merit = (np.array(part) for part in zip(*self._rated.values()))
        safest = np.where(merit > -np.inf, risk, np.inf).min() * 1.05 + 1e-6
        chosen = [np.where(risk <= max(most, safest), merit, -np.inf).argmax() for most in risks]
        moves = (divmod(int(index), len(self.owner)) for index in dict.fromkeys(chosen))
        return distinct(self._written(self._moved(bases[base], option)) for base, option in moves)

    def _tighten(self, plan: np.ndarray, aim: float) -> np.ndarray:
        """Take the moves that cut the most risk for their cost, until `aim` is met."""
        for _ in range(MOST_MOVES):
            (risk, merit), now = self._rate(plan), plan[0]
            odds = _log_odds(np.maximum(risk, aim))
            gain = np.where(merit > -np.inf, odds[now] - odds, 0)
            gap, most = odds[now] - _log_odds(aim), gain.max()
            if risk[now] <= aim or most < min(0.02, gap):
                break
            # Small steps would be as good, and many more.
            bold = gain >= min(most, max(0.3, 0.15 * gap))
            value = np.where(bold, gain / (np.maximum(merit[now] - merit, 0) + 0.01), -1)
            plan = self._moved(plan, int(value.argmax()))
        return plan

    def _loosen(self, plan: np.ndarray, limit: float) -> np.ndarray:
        """Take the moves that win the most for their risk, while it stays within `limit`."""
        for _ in range(MOST_MOVES):
            (risk, merit), now = self._rate(plan), plan[0]
            gain = np.where(risk <= max(limit, risk[now]), merit - merit[now], 0)
            if gain.max() < 0.04:
                break
            odds = _log_odds(risk)
            value = np.where(gain >= 0.04, gain / (np.maximum(odds - odds[now], 0) + 0.05), -1)
            plan = self._moved(plan, int(value.argmax()))
        return plan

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
            apart = np.exp(self.log_mass + (self.log_mass[plan].sum() - self.log_mass[replaced]))
            length = self.restricts + (self.restricts[plan].sum() - self.restricts[replaced])
            merit = worth(covered / self.population, apart, length, self.space.forces)
            merit[length > self.longest] = -np.inf
            risk = self._forced_risk(plan) if self.forces else self._selected_risk(others, covered)
            self._rated[name] = plan, risk, merit
        return self._rated[name][1:]

    def _forced_risk(self, plan: np.ndarray) -> np.ndarray:
        current = self.terms[plan]
        sums = (current.sum(axis=0) + np.float32(self.guide.intercept) - current)[self.owner]
        sums += self.terms
        return self.guide.mean_risk(sums)

    def _selected_risk(self, others: np.ndarray, covered: np.ndarray) -> np.ndarray:
        rest = np.unpackbits(others.view(np.uint8), axis=1, count=self.population)
        failing = np.einsum("or,or->o", self.inside, (rest * self.row_risk)[self.owner])
        return np.asarray((failing + 0.3) / (covered + 0.6))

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
        risk, _ = self._rate(plan)
        lanes, missed = np.flatnonzero(self.restricts[plan]), risk[self.unrestricted]
        lanes = lanes[np.argsort(-missed[lanes], kind="stable")]
        allowed = self.rank < self.depth[plan, None]
        units = self.guide.units
        parts = (Part.allowing(self.space, units[i], allowed[i], missed[i]) for i in lanes)
        return Plan(tuple(parts), float(risk[plan[0]]))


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
    useful[:, :-1] = (
        (mass[:, 1:] > 0) & (key[:, 1:] < mean[:, :-1]) & (mean[:, :-1] > mean[:, -1:] + 0.03)
    )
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

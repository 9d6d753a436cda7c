"""The Anchors paper's search (its Algorithm 2)."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from limpet.anchors.bandit import Bandit
from limpet.anchors.judge import Judge
from limpet.anchors.probe import Probe
from limpet.anchors.search import Search
from limpet.anchors.space import Levels
from limpet.errors import InputError
from limpet.model.requests import Asking
from limpet.options import check_count, check_fraction
from limpet.schema import Condition, Rule

COVERAGE_DRAWS = 2000
MOST_UNITS = 500
"""Each step tries a rule for every unit, so its memory grows with their square."""
Predicate = tuple[int, frozenset[int]]
"""A unit, and the levels that it may take."""


@dataclass(frozen=True)
class BeamSearch(Search):
    """Grows rules one predicate at a time, and keeps the `width` most precise at each step.

    Args:
        width: How many rules to keep; 1 is the paper's greedy search.
        epsilon: How far short of the most precise the kept rules may fall.
        delta: How often they may fall further. The certificate has its own `confidence`.
    """

    width: int = 10
    epsilon: float = 0.1
    delta: float = 0.05

    def __post_init__(self) -> None:
        check_count("width", self.width or 0)
        check_fraction("epsilon", self.epsilon)
        check_fraction("delta", self.delta)

    def run(self, probe: Probe, judge: Judge) -> Asking[None]:
        if (units := len(probe.space.levels.own)) > MOST_UNITS:
            raise InputError(
                f"This input has {units:,} features, words or segments, and the limit of "
                f"BeamSearch is {MOST_UNITS}. Leave out search: the default one takes them all."
            )
        if (yield from _Beam(self, probe, judge, exact=False).run()):
            return
        # Quartiles were too coarse. A rule that matches the instance exactly is the last resort.
        if finer := probe.space.finer(np.arange(len(probe.space.levels.own))):
            probe.space = finer[0]
        yield from _Beam(self, probe, judge, exact=True).run()


@dataclass(frozen=True)
class _Candidate:
    allowed: dict[int, frozenset[int]]
    """The levels of each unit, in the order in which they joined."""
    covered: np.ndarray


class _Beam:
    def __init__(self, search: BeamSearch, probe: Probe, judge: Judge, exact: bool) -> None:
        self.search, self.probe, self.judge, space = search, probe, judge, probe.space
        self.predicates = list(dict.fromkeys(_predicates(space.levels, exact)))
        draws = min(COVERAGE_DRAWS, 2**22 // len(space.levels.own)) // (8 if space.dear else 1)
        self.free = space.classify(space.sample((), draws, probe.rng))
        self.meets = [np.isin(self.free[:, unit], list(among)) for unit, among in self.predicates]
        self.condition = functools.cache(self._condition)
        self.best_coverage = -1.0

    def run(self) -> Asking[bool]:
        """Whether a rule was certified."""
        search, space = self.search, self.probe.space
        kept = {unit: frozenset([int(space.levels.own[unit])]) for unit in space.required}
        candidates = [_Candidate(kept, np.ones(len(self.free), dtype=bool))]
        while candidates:
            bandit = Bandit(self.probe, [self._rule(candidate) for candidate in candidates])
            most = self.probe.room // 5
            top = yield from bandit.best(search.width, search.epsilon, search.delta, most)
            yield from self._certify(bandit, top, candidates)
            candidates = self._extend([candidates[arm] for arm in top])
        return self.best_coverage >= 0

    def _certify(self, bandit: Bandit, top: np.ndarray, among: list[_Candidate]) -> Asking[None]:
        """Offer the judge the widest rules that look precise enough: each offer spends δ."""
        slack, dear = self.judge.settings.slack, self.probe.space.dear
        for count in (1 / slack,) if dear else (10 / slack, 30 / slack):
            hopeful = top[bandit.means[top] >= 1 - 1.3 * slack]
            if len(hopeful):
                yield from bandit.pull(hopeful, int(count))
        precise = top[bandit.means[top] >= 1 - (0.4 if dear else 0.7) * slack]
        for arm in sorted(precise, key=lambda arm: -self._coverage(among[arm])):
            coverage = self._coverage(among[arm])
            if coverage > self.best_coverage and (yield from self.judge.accepts(bandit.rules[arm])):
                self.best_coverage = coverage

    def _extend(self, beam: list[_Candidate]) -> list[_Candidate]:
        """Every rule with one more predicate that could still cover more than the best so far."""
        longest, found = self.judge.settings.max_conditions, {}
        for parent in beam:
            for (unit, levels), meets in zip(self.predicates, self.meets):
                before = parent.allowed.get(unit)
                allowed = parent.allowed | {unit: levels if before is None else levels & before}
                if allowed[unit] != before and (longest is None or len(allowed) <= longest):
                    found[frozenset(allowed.items())] = _Candidate(allowed, parent.covered & meets)
        if self.best_coverage < 0:
            return list(found.values())
        return [child for child in found.values() if self._coverage(child) > self.best_coverage]

    def _coverage(self, candidate: _Candidate) -> float:
        if self.probe.space.independent:
            return self.probe.space.coverage(self._rule(candidate))
        return np.count_nonzero(candidate.covered) / len(self.free)

    def _rule(self, candidate: _Candidate) -> Rule:
        return tuple(self.condition(*predicate) for predicate in candidate.allowed.items())

    def _condition(self, unit: int, levels: frozenset[int]) -> Condition:
        space = self.probe.space
        return space.condition(unit, np.isin(np.arange(space.levels.mass.shape[1]), list(levels)))


def _predicates(levels: Levels, exact: bool) -> Iterator[Predicate]:
    """The instance's own category, or its side of each quartile; if `exact`, its own level."""
    for unit, (mass, ordered, own) in enumerate(zip(levels.mass, levels.ordered, levels.own)):
        if mass[own] >= 1 - 1e-9:
            continue
        if exact or own >= ordered:
            yield unit, frozenset([int(own)])
            continue
        below = mass[:ordered].cumsum()
        cuts = below.searchsorted(below[-1] * np.array([0.25, 0.5, 0.75])).clip(max=ordered - 2)
        for cut in cuts[cuts >= 0]:
            yield unit, frozenset(range(cut + 1) if own <= cut else range(cut + 1, ordered))

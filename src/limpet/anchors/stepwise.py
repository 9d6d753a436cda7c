"""The guided search for dear rows: add one unit at a time, then drop what is not needed."""

import math

import numpy as np

from limpet.anchors.hunch import Hunch, imagined_masks
from limpet.anchors.judge import Judge
from limpet.anchors.probe import Probe, Trial
from limpet.model.requests import Asking, Exhausted, Request
from limpet.schema import Rule

Units = list[int]

# Shares of the slack, or numbers of draws times the slack: the search scales with the precision.
AIM = 0.4
"""A rule that fails more often than this costs more to certify than to improve."""
HOPELESS = 0.8
BATCH, LEAST_DRAWS, MOST_DRAWS = 0.4, 0.4, 2.0
TRUST = 1.5
"""What the hunch is worth beside real draws."""
MOST_ATTEMPTS = 8
LONG_RULE = 8
SHORTENING_SHARE = 0.15
"""Of the rows that are left: in a long rule, every unit looks as if it could go."""
SHORT_RULE = 3
"""Up to this length, `_shorten` finds an idle unit for fewer rows than pairs of draws do."""
GRADED = 10
"""With this many different scores, a few equal pairs show that a unit is not read."""


def stepwise_search(probe: Probe, judge: Judge) -> Asking[None]:
    return _Stepwise(probe, judge).run()


class _Stepwise:
    def __init__(self, probe: Probe, judge: Judge) -> None:
        self.probe, self.judge, self.space = probe, judge, probe.space
        self.count = len(self.space.levels.own)
        cap = judge.settings.max_conditions
        self.longest = self.count if cap is None else min(cap, self.count)
        self.required = list(self.space.required)[: self.longest]
        self.slack = judge.settings.slack
        self.aim = AIM * self.slack
        self._certificate = judge.draws_for(1.0)
        self.boldness = 1.0
        """The share of a draw's changes that is made while exploring."""
        self.rejected: set[frozenset[int]] = set()
        self._unread: set[int] = set()
        self._noise_known = False
        self._imagined = imagined_masks(self.count, probe.rng)
        self._hunch: tuple[int, Hunch] | None = None

    def run(self) -> Asking[None]:
        yield from self._begin()
        units: Units | None = self.required
        while len(self.rejected) < MOST_ATTEMPTS:
            if (units := (yield from self._grow(units or []))) is None:
                break
            units = self._by_weight((yield from self._trim(units)))
            if (yield from self._offer(units)):
                return
            self.rejected.add(frozenset(units))
            self.probe.need = "both"  # the scores alone may have misled
            if self.probe.allowance.samples() < self.judge.draws_for(1.0):
                raise Exhausted
        if not self.probe.room:
            raise Exhausted

    @property
    def hunch(self) -> Hunch:
        if self._hunch is None or self._hunch[0] != len(self.probe.trials):
            earlier = self._hunch[1] if self._hunch else None
            self._hunch = len(self.probe.trials), Hunch(self.probe, self._imagined, earlier)
        return self._hunch[1]

    def _rule(self, units: Units) -> Rule:
        own, levels = self.space.levels.own, np.arange(self.space.levels.mass.shape[1])
        return tuple(self.space.condition(unit, levels == own[unit]) for unit in units)

    def _draws(self, share: float) -> int:
        return max(4, round(share / self.slack))

    def _begin(self) -> Asking[None]:
        """The first draws. If the scores alone tell the decisions, ask for no more than them."""
        probe = self.probe
        probe.need = "both"
        if not probe.room:
            raise Exhausted
        (trial,) = yield from probe.measure([self._rule(self.required)], min(12, probe.room))
        if ((trial.margin > 0) == trial.agree).all() and np.isfinite(trial.margin).all():
            probe.need = "scores"

    def _grow(self, units: Units) -> Asking[Units | None]:
        """Add to `units` until they look precise. None if they never do."""
        while not (yield from self._looks_precise(units)):
            if len(units) == self.longest:
                return (yield from self._rearrange(units))
            struggling = len(units) >= LONG_RULE or len(self.rejected) >= 2
            if struggling and (yield from self._too_noisy()):
                return None
            yield from self._explore(units)
            stride = min(1 + len(units) // LONG_RULE, self.longest - len(units))
            units = units + sorted(self.hunch.ranked(units), key=self._unread.__contains__)[:stride]
        return units

    def _looks_precise(self, units: Units) -> Asking[bool]:
        """Try draws under `units` until they and the hunch point one way."""
        if frozenset(units) in self.rejected:
            return False
        rule, trust = self._rule(units), self._draws(TRUST)
        # A long rule has had many chances to look good by luck.
        caution = 1 + len(self.rejected) + min(len(units) // 4, 3)
        # With no budget for a second certificate, a longer and safer rule is the better bet.
        tight = self.probe.allowance.samples() < 2.5 * self._certificate
        aim = self.aim / (3 if tight else 1 + len(self.rejected) + (len(units) >= LONG_RULE))
        while len(units) < self.count:
            tally = self.probe.tally(rule)
            if tally.failed >= 3 and tally.failed > 2 * self.slack * tally.draws:
                return False
            failing = (tally.failed + trust * self.hunch.risk(units)) / (tally.draws + trust)
            if failing <= aim and tally.draws >= self._draws(LEAST_DRAWS * caution):
                return True
            if failing > HOPELESS * self.slack and tally.failed:
                return False
            if tally.draws >= self._draws(MOST_DRAWS * caution):
                return not tally.failed or failing <= 1.5 * aim
            if not self.probe.room:
                if not self.hunch.modelled:
                    raise Exhausted
                return failing <= aim
            yield from self.probe.measure([rule], min(self._draws(BATCH), self.probe.room))
        return True

    def _explore(self, units: Units) -> Asking[None]:
        """Draw under `units` until the next unit stands out from chance, or more would not pay."""
        free = self.count - len(units)
        enough = min(1.5 * free + 4, 16 * math.log2(free + 1))
        while self.probe.room:
            hunch = self.hunch
            rows = hunch.kept[:, units].all(axis=1)
            seen = len(hunch.agree) if hunch.modelled else rows.sum() * self.boldness
            informed = seen >= enough and (hunch.agree[rows].any() or self.boldness < 1 / free)
            if informed or hunch.is_clear(units):
                return
            yield from self._try_around(units, min(8 if hunch.modelled else 32, self.probe.room))

    def _try_around(self, units: Units, count: int) -> Asking[None]:
        """Where hardly a draw agrees, work down from the instance: change less of it."""
        rule, rng = self._rule(units), self.probe.rng
        samples = self.space.sample(rule, count, rng)
        spared = rng.random(samples.shape, dtype=np.float32) >= self.boldness
        samples = np.where(spared, self.space.instance, samples)
        (trial,) = yield from self.probe.try_samples([(None if spared.any() else rule, samples)])
        if trial.agree.mean() < 0.1:
            self.boldness = max(self.boldness / 2, 0.5 / self.count)
        elif trial.agree.mean() > 0.7:
            self.boldness = min(self.boldness * 2, 1.0)

    def _trim(self, units: Units) -> Asking[Units]:
        """Every unit must earn its place. Pairs are cheap with scores, and dear with labels."""
        graded = len(np.unique(self.hunch.margin)) >= GRADED
        if graded:
            units = yield from self._prune(units, [3])
        # After two rejections, a rule that has hardly grown is more likely too short.
        if len(self.rejected) < 2 or len(units) > max(map(len, self.rejected)) + 1:
            units = yield from self._shorten(units)
        if not graded:
            units = yield from self._prune(units, [3, self._draws(BATCH), self._draws(1.0)])
        return units

    def _prune(self, units: Units, rounds: list[int]) -> Asking[Units]:
        """Drop the units that the model does not read. The rest is as precise as the whole."""
        if len(units) <= SHORT_RULE and len(self.rejected) < 2:
            return units
        # A unit that was dropped and came back was needed after all.
        suspects = [unit for unit in units[len(self.required) :] if unit not in self._unread]
        # One by one, since each of two units may be idle only while the other is kept.
        for unit in reversed((yield from self._idle(units, suspects, 1))):
            for pairs in rounds:
                if not (yield from self._idle(units, [unit], pairs)):
                    break
            else:
                self._unread.add(unit)
                units = [other for other in units if other != unit]
        return units

    def _idle(self, units: Units, suspects: Units, pairs: int) -> Asking[Units]:
        """The suspects whose change leaves the answers to the same draws as they were."""
        if not suspects or 2 * pairs * len(suspects) > self.probe.room:
            return []
        free = self.space.sample((), 2 * pairs + 10, self.probe.rng)
        kept, own = free.copy(), self.space.instance[0]
        kept[:, units] = own[units]
        parts = []
        for unit in suspects:
            rows = np.flatnonzero(free[:, unit] != own[unit])[:pairs]
            both = np.concatenate([kept[rows], kept[rows]])
            both[len(rows) :, unit] = free[rows, unit]
            parts.append((None, both))
        rounding = 1e-4 * self.hunch.margin.std()
        trials = yield from self.probe.try_samples(parts)
        return [unit for unit, trial in zip(suspects, trials) if _halves_match(trial, rounding)]

    def _shorten(self, units: Units) -> Asking[Units]:
        """Drop units while the rest looks precise. A unit stays only if a draw fails without it."""
        floor = max(0.0, self.probe.room * (1 - SHORTENING_SHARE) - self._certificate)
        for unit in reversed(self._by_weight(units)[len(self.required) :]):
            fewer = [other for other in units if other != unit]
            if self.probe.room > floor and (yield from self._looks_precise(fewer)):
                units = fewer
        if self.hunch.modelled and len(units) > len(self.required) + 1:
            other = self._best_of_length(len(units) - 1)
            if self.hunch.risk(other) < 2 * self.slack and (yield from self._looks_precise(other)):
                return (yield from self._shorten(other))
        return units

    def _rearrange(self, units: Units) -> Asking[Units | None]:
        """No unit may be added, so try others in their place."""
        for _ in range(3):
            yield from self._explore(self.required)
            units = self._best_of_length(len(units))
            if (yield from self._looks_precise(units)):
                return units
        return None

    def _best_of_length(self, length: int) -> Units:
        """The hunch's choice: one unit too many, less the one that is missed least."""
        units = self.required
        while len(units) < min(length + 1, self.count):
            units = units + self.hunch.ranked(units)[:1]
        return self._by_weight(units)[:length]

    def _by_weight(self, units: Units) -> Units:
        """The required units, and then the others, the one that is missed most first."""
        free = [unit for unit in units if unit not in self.required]
        if len(free) > 1:
            free.sort(key=lambda unit: -self.hunch.risk([u for u in units if u != unit]))
        return self.required + free

    def _too_noisy(self) -> Asking[bool]:
        """Whether the model fails too often on the instance itself. Milder noise is allowed for."""
        count = min(self._draws(1.0), self.probe.room)
        if self._noise_known or not count:
            return False
        self._noise_known = True
        repeats = Request(self.space, self.space.instance.repeat(count, axis=0))
        tally = (yield from self.probe.try_request(repeats)).tally
        self.aim += min(tally.failed / count, self.slack / 2)
        return tally.chance_above(1 - self.slack) < 0.1

    def _offer(self, units: Units) -> Asking[bool]:
        """Put the rule to the judge, with each condition as loose as the draws allow."""
        rule = self._rule(units)
        for index, condition in enumerate(rule if not self.rejected else ()):
            count = self._draws(MOST_DRAWS)
            if (looser := self.space.loosened(condition)) and count <= self.probe.room:
                loose = (*rule[:index], looser, *rule[index + 1 :])
                (trial,) = yield from self.probe.measure([loose], count)
                if len(trial.agree) and trial.agree.all():
                    rule = loose
        return (yield from self.judge.accepts(rule))


def _halves_match(trial: Trial, rounding: float) -> bool:
    first, second = np.split(np.column_stack([trial.agree, trial.margin]), 2)
    close = np.isclose(first, second, atol=(0, rounding), equal_nan=True)
    return bool(close.size and close.all())

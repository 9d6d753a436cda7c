"""The guided search where calls are the cost.

Each round plans a few rules on the guide and tries them in one call. Most searches end after one
round. More follow only while no rule is precise enough, or the best one looks wasteful.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from limpet.anchors.certificate import Tally
from limpet.anchors.judge import Judge
from limpet.anchors.plan import Part, Plan, distinct, worth
from limpet.anchors.planner import Planner
from limpet.anchors.probe import Probe, Trial
from limpet.anchors.scout import Scout
from limpet.model.requests import Asking, Exhausted, Request, Samples, together
from limpet.schema import Rule

AIM = 0.57
"""The share of the allowed failures to plan for. Closer to the limit, certificates get dear."""
RUNGS = (0.65, 1.0, 1.5)
"""The risks to plan for in each round, as multiples of the aim."""
ROUNDS = 12
MOST_DOUBTED = 30


@dataclass(frozen=True)
class Tried:
    plan: Plan
    risk: float
    worth: float


def planned_search(probe: Probe, judge: Judge) -> Asking[None]:
    search = _Search(probe, judge)
    yield from search.scout.survey(judge.settings)
    yield from search.run()


class _Search:
    def __init__(self, probe: Probe, judge: Judge) -> None:
        self.probe, self.judge, self.scout = probe, judge, Scout(probe)
        self.slack, self.longest = judge.settings.slack, judge.settings.max_conditions
        self.aim = AIM * self.slack
        self.bias = 1.0
        """How much riskier rules turn out than the guide says."""
        self.noise: Tally | None = None
        """How often the model disagrees with itself on the instance."""
        self.best: Tried | None = None
        self.spare: set[int] = set()
        """The units whose conditions were not missed when last left out."""
        self.misses = 0

    def run(self) -> Asking[None]:
        for number in range(ROUNDS):
            before = self.best
            yield from self._round(number)
            if self.best is None:
                self.misses += 1
            elif number >= ROUNDS - 2 or not self._wasteful(self.best, before):
                if self.aim > self.slack:  # the model's noise leaves no better rule to find
                    yield from self.judge.last_try(self.best.plan.rule)
                    return
                if (yield from self.judge.accepts(self.best.plan.rule)):
                    return
                self.best, self.aim = None, self.aim * 0.85

    def _wasteful(self, best: Tried, before: Tried | None) -> bool:
        """Whether another round may well find a wider or shorter rule."""
        if best is before or not best.plan.parts or self.probe.room < 100 / self.slack:
            return False
        gain = np.inf if before is None else best.worth - before.worth
        unneeded = best.plan.risk is None or any(p.unit in self.spare for p in best.plan.parts)
        return unneeded or (gain > 0.4 and best.risk < 0.4 * self.aim)

    def _round(self, number: int) -> Asking[None]:
        """Try the guide's plans, and one central plan less each of its conditions."""
        if number:
            self.scout.correct(lost=self.misses >= 2)
        plans = self._plans()
        central = self.best.plan if self.best else plans[len(RUNGS) // 2 % len(plans)]
        plans = distinct([*plans, *self._fallbacks()])
        doubted = central.parts[-MOST_DOUBTED:]
        shorter = [central.without({part.unit}) for part in doubted]
        count = self._count(number, len(plans) + len(shorter))
        # Until some plan will do, a glance must tell whether a weighty condition is needed.
        sizes = [
            count if self.best or p.missed < 2.5 * self.aim else 1 + count // 4 for p in doubted
        ]
        draws = self._draws(plans + shorter, [count] * len(plans) + sizes)
        if not self.probe.space.observed and (number or (central.risk or 0) > self.slack):
            draws.append((None, self.scout.nearby(central, 2 * count)))

        aim = self.aim
        trials, _ = yield from together(self.probe.try_samples(draws), self._listen(count))
        if self.aim != aim:
            return  # these plans chased the model's noise
        tallies = [trial.tally for trial in trials]
        without = zip(doubted, tallies[len(plans) :])
        self.spare = {part.unit for part, tally in without if self._is_spare(part, tally)}
        self._choose(plans + shorter if self.best else plans, tallies, learn=number > 0)
        if self.probe.space.forces and central in plans:
            self._drop_idle(trials[plans.index(central)], zip(doubted, trials[len(plans) :]))

    def _drop_idle(self, full: Trial, without: Iterable[tuple[Part, Trial]]) -> None:
        """The same draws were tried with each condition and without it. One that changed no
        outcome stands in for another feature in the guide, and means nothing to the model."""
        idle = {part.unit for part, trial in without if np.array_equal(trial.agree, full.agree)}
        if self.best and idle and full.tally.failed <= 2 * self.aim * full.tally.draws:
            plan = replace(self.best.plan.without(idle), risk=self.best.plan.risk)
            self.best = Tried(plan, self.best.risk, self._worth(plan))

    def _count(self, number: int, rules: int) -> int:
        """Draws for each rule: enough to see a few failures, and more in later rounds."""
        wanted = int(6 * (2 + min(number, 4)) / self.slack)
        if (count := min(wanted, self.probe.room // (rules + 3))) < 1:
            raise Exhausted
        return count

    def _draws(self, plans: list[Plan], sizes: list[int]) -> list[tuple[Rule | None, Samples]]:
        rules = [plan.rule for plan in plans]
        drawn = self.probe.space.sample_each(rules, max(sizes), self.probe.rng)
        return [(rule, samples[:size]) for rule, samples, size in zip(rules, drawn, sizes)]

    def _is_spare(self, part: Part, without: Tally) -> bool:
        """At a glance, only a condition that the guide overrated by far stands out."""
        overrated = part.missed * without.draws >= 2 * without.failed + 4
        harmless = without.failed <= 1.15 * self.aim * without.draws
        return harmless and (self.best is not None or overrated or not without.failed)

    def _plans(self) -> list[Plan]:
        rows = int(min(20 / self.slack, 4000))
        space = self.probe.space
        # Where too few free draws meet a good rule to rate it, forcing them is the next best thing.
        forces = space.forces or (self.misses >= 2 and not space.observed)
        planner = Planner(self.scout, rows, self.longest, forces)
        return planner.plans([self.aim / self.bias * rung for rung in RUNGS])

    def _fallbacks(self) -> list[Plan]:
        """Rules that are worth trying whatever the guide says."""
        plans = [Plan(())] if 1 - self.scout.base_rate <= 1.5 * self.aim else []
        if self.best:
            spare = [p.unit for p in reversed(self.best.plan.parts) if p.unit in self.spare]
            plans += [self.best.plan.without(spare[: len(spare) // share]) for share in (1, 2, 4)]
            if self.scout.zoomed and self.best.risk < 0.4 * self.aim:
                plans += self._widened(self.best.plan)
        elif self.misses >= 3 and not self.probe.space.observed:
            plans += self.scout.pinned(self.longest)
        return plans

    def _widened(self, plan: Plan) -> Iterator[Plan]:
        """The plan with all its ranges widened, and with each of them."""
        space, parts = self.probe.space, plan.parts
        for levels in (1, 2, 4):
            yield Plan(tuple(part.widened(space, levels) for part in parts))
        for index, part in enumerate(parts[:MOST_DOUBTED]):
            yield Plan((*parts[:index], part.widened(space, 3), *parts[index + 1 :]))

    def _listen(self, count: int) -> Asking[None]:
        """After a miss, see once whether the model is noisy: no rule can beat its noise."""
        if self.noise is not None or not (self.misses or self.judge.attempts):
            return
        space = self.probe.space
        trial = yield from self.probe.try_request(Request(space, space.instance.repeat(count, 0)))
        self.noise = trial.tally
        floor = self.noise.failed / count
        if self.noise.chance_above(1 - self.slack) < 0.05:
            self.aim = min(1.3 * floor + 2 * np.sqrt(floor / count), 0.6)
        elif floor:
            self.aim = max(self.aim, min(0.7 * floor + 0.3 * self.slack, 0.8 * self.slack))

    def _choose(self, plans: list[Plan], tallies: list[Tally], learn: bool) -> None:
        """Weigh each plan's trial with the guide's word, and keep the worthiest that will do."""
        rated = [(plan.risk, tally) for plan, tally in zip(plans, tallies) if plan.risk is not None]
        failed = np.mean([tally.failed for _, tally in rated])
        surprise = (failed + 3) / (np.mean([risk * tally.draws for risk, tally in rated]) + 3)
        if learn:
            self.bias = float(np.clip(np.sqrt(self.bias * surprise), 0.3, 4))
        for plan, tally in zip(plans, tallies):
            expected, trust = self.aim, 1 / self.slack
            if plan.risk is not None and plan.risk < 3 * self.aim:
                expected, trust = plan.risk * surprise, 6 / self.slack
            risk = (tally.failed + trust * expected) / (tally.draws + trust)
            if risk <= 1.15 * self.aim and tally.draws:
                tried = Tried(plan, risk, self._worth(plan))
                if self.best is None or tried.worth > self.best.worth:
                    self.best = tried

    def _worth(self, plan: Plan) -> float:
        space = self.probe.space
        coverage = space.holds(plan.rule, self.scout.free_draws).mean()
        return float(worth(coverage, np.array(plan.apart), np.array(len(plan.parts)), space.forces))

"""The guided search where calls are the cost: plan rules on a guide, try a few in one call, and
correct the guide only if none of them will do."""

from dataclasses import replace

import numpy as np

from limpet.anchors.guide import Guide
from limpet.anchors.judge import Judge
from limpet.anchors.planner import CONDITION_COST, E, Plan, Planner
from limpet.anchors.probe import Probe, Trial
from limpet.model.requests import Asking, Exhausted, Samples, together
from limpet.streams import Streams

SURVEY_ROWS = int(E("SURVEY", 4000))
AIM = E("AIM", 0.55)
"""The share of the allowed failures to plan for. Closer to the limit, certificates get dear."""
RUNGS = (E("R0", 0.6), 1.0, E("R2", 1.35))
ROUNDS = 10
KEPT_GUIDES = 16


def planned_search(probe: Probe, judge: Judge) -> Asking[None]:
    search = _Search(probe, judge)
    yield from search.survey()
    yield from search.run()


class _Search:
    def __init__(self, probe: Probe, judge: Judge) -> None:
        self.probe, self.judge, self.settings = probe, judge, judge.settings
        self.band = probe.target.band()
        if self.band:
            probe.gauge = probe.target.score
        self.zoomed = False

    def survey(self) -> Asking[None]:
        """Fit a guide on inputs that all explanations share, so that most find it ready."""
        probe, space = self.probe, self.probe.space
        count = min(SURVEY_ROWS, self.settings.budget // 5, probe.room // 2)
        if count < 2:
            raise Exhausted
        requests = space.survey(count, Streams(self.settings.random_state)("survey"))
        trials = yield from together(*map(probe.try_request, requests))
        self.free_draws, y = trials[0].samples, self._evidence(trials)
        memo, name = space.memo(), (requests[0].shared, y.tobytes())
        if name not in memo:
            if len(memo) >= KEPT_GUIDES:
                memo.clear()
            classified = space.classify(np.concatenate([trial.samples for trial in trials]))
            guide = Guide.blank(space.levels, self.band, y)
            guide = guide.fitted(space.levels, classified, y, E("F0", 6), int(E("IT0", 25)))
            if len(guide.units) < classified.shape[1]:
                guide = guide.fitted(space.levels, classified, y, 6, 15)
            memo[name] = guide, classified[: len(self.free_draws)].copy(order="F")
        guide, self.free = memo[name]
        self.prior = replace(guide, band=self.band)
        self.base_rate = float(trials[0].agree.mean())

    def run(self) -> Asking[None]:
        probe, slack = self.probe, self.settings.slack
        aim, bias, guide, lost = AIM * slack, 1.0, self.prior, 0
        for round_ in range(ROUNDS):
            if lost >= 2:
                guide = self._zoom(guide)
            if round_:
                guide = self._corrected()
            count = min(int(E("N", 12) / slack * (1 + round_ / 2)), probe.room // 8)
            if count < 1:
                raise Exhausted
            plans = self._plans(guide, aim / bias, lost)
            nearby = self._nearby(count * 2, plans) if round_ or plans[0].risk > slack else []
            drawn = probe.space.sample_each([plan.rule for plan in plans], count, probe.rng)
            parts = [(plan.rule, samples) for plan, samples in zip(plans, drawn)]
            trials = yield from probe.try_samples([*parts, *nearby])
            risks, surprise = _risks(plans, trials, slack)
            fit = [(plan.worth, -risk, i) for i, (plan, risk) in enumerate(zip(plans, risks)) if risk <= aim * E("TOL", 1.15)]
            if E("DEBUG", 0):
                print(round_, [(len(p.rule), round(p.risk, 3), round(t.tally.failed / max(1,t.tally.draws), 3), round(p.worth, 2)) for p, t in zip(plans, trials)])
            if round_:
                bias = float(np.clip(bias * surprise**0.5, 0.3, 4))
            if not fit:
                lost += 1
                continue
            _, risk, best = max(fit)
            if -risk < aim * E("LOOSE", 0.45) and round_ < 1 + self.zoomed + lost and plans[best].rule and round_ < ROUNDS - 3:
                continue  # safer than it need be: a wider rule is worth another round
            if (yield from self.judge.accepts(plans[best].rule)):
                return
            aim *= 0.8

    def _plans(self, guide: Guide, aim: float, lost: int) -> list[Plan]:
        space, longest = self.probe.space, self.settings.max_conditions
        rows = int(min(E("PN", 20) / self.settings.slack, 4000))
        planner = Planner(space, guide, self.free, rows, longest)
        plans = planner.plans([aim * rung for rung in RUNGS])
        plans += planner.pruned(plans[len(plans) // 2], E("PRUNE", 1.6) * aim)
        if self.base_rate >= self.settings.precision:
            plans.append(Plan((), 1 - self.base_rate, 0.03))
        if lost >= 3 and space.forces:
            plans += self._pinned(guide)
        return list({frozenset(plan.rule): plan for plan in plans}.values())

    def _pinned(self, guide: Guide) -> list[Plan]:
        """Rules that hold ever more units at the instance's own level. They need no guide to be
        right, only to be in a good order."""
        space, levels = self.probe.space, self.probe.space.levels
        own_mass = levels.mass[np.arange(len(levels.own)), levels.own]
        weight = np.zeros(len(own_mass))
        own_terms = np.take_along_axis(guide.terms, levels.own[guide.units, None], axis=1)
        weight[guide.units] = (levels.mass[guide.units] * abs(guide.terms - own_terms)).sum(axis=1)
        units = [u for u in np.argsort(-weight, kind="stable") if own_mass[u] < 1]
        units = units[: self.settings.max_conditions]
        place = np.arange(levels.mass.shape[1])
        rule = tuple(space.condition(int(unit), place == levels.own[unit]) for unit in units)
        cost = np.cumsum(np.log(own_mass[units] + 1e-6) - CONDITION_COST)
        lengths = np.unique(np.geomspace(1, max(len(rule), 1), 6).round().astype(int))
        return [Plan(rule[:n], np.nan, float(cost[n - 1])) for n in lengths if rule]

    def _nearby(self, count: int, plans: list[Plan]) -> list[tuple[None, Samples]]:
        """Draws on both sides of the boundary near the instance, which teach the guide most."""
        space, rng = self.probe.space, self.probe.rng
        rule = plans[0].rule
        if not space.forces:
            looser = [rule[:i] + rule[i + 1 :] for i in range(len(rule))][:8]
            return [(None, s) for s in space.sample_each(looser, count // max(len(looser), 1), rng)]
        free, near = space.sample_each([(), rule], count, rng)
        near[::2] = space.instance
        loose = rng.random(free.shape) < rng.random((count, 1)) ** 1.5 * 0.8
        return [(None, np.where(loose, free, near))]

    def _corrected(self) -> Guide:
        """The shared guide, fitted to what was seen around this instance."""
        space, trials = self.probe.space, self.probe.trials
        samples, y = np.concatenate([trial.samples for trial in trials]), self._evidence(trials)
        classified = space.classify(samples)
        # Rules tried together share most of their draws, which must count once.
        _, once = np.unique(classified @ np.random.default_rng(0).random(classified.shape[1]) + y, True)
        return self.prior.fitted(space.levels, classified[once], y[once], E("F1", 2) * (1 + 2 * self.zoomed), int(E("IT1", 8)) * (1 + 2 * self.zoomed))

    def _zoom(self, guide: Guide) -> Guide:
        """Split the instance's own levels, which may be too coarse to hold the prediction."""
        finer = None if self.zoomed else self.probe.space.finer(guide.units)
        self.zoomed = True
        if finer is None:
            return guide
        self.probe.space, parents = finer
        self.prior, self.free = self.prior.on_finer(parents), finer[0].classify(self.free_draws)
        return guide.on_finer(parents)

    def _evidence(self, trials: list[Trial]) -> np.ndarray:
        return np.concatenate([t.margin if self.band else t.agree for t in trials]).astype(float)


def _risks(plans: list[Plan], trials: list[Trial], slack: float) -> tuple[np.ndarray, float]:
    """Each plan's risk, from its own trial and the guide; and how much riskier than the guide
    said the plans were as a whole."""
    tallies = [trial.tally for trial in trials[: len(plans)]]
    failed, draws = np.array([(tally.failed, tally.draws) for tally in tallies], dtype=float).T
    planned = np.array([plan.risk for plan in plans])
    rated = ~np.isnan(planned)
    surprise = (failed[rated].mean() + E("A", 3)) / ((planned * draws)[rated].mean() + E("A", 3))
    expected = np.where(rated, planned * surprise, slack / 2)
    trust = np.where(rated & (planned < 2 * slack), E("M", 10), 1) / slack
    return (failed + trust * np.minimum(expected, 2 * slack)) / (draws + trust), float(surprise)

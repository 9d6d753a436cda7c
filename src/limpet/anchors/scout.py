"""Keeps a guide fitted for one search: first to a shared survey, then to what the search sees."""

from dataclasses import replace

import numpy as np

from limpet.anchors.guide import Guide
from limpet.anchors.plan import Part, Plan
from limpet.anchors.probe import Probe, Trial
from limpet.anchors.settings import AnchorSettings
from limpet.model.requests import Asking, Exhausted, Samples, together
from limpet.streams import Streams

SURVEY_ROWS = 4000
KEPT_GUIDES = 16


class Scout:
    guide: Guide
    free_draws: Samples
    free_levels: np.ndarray
    base_rate: float

    def __init__(self, probe: Probe) -> None:
        self.probe, self.band, self.zoomed = probe, probe.target.band(), False
        if self.band:
            probe.gauge = probe.target.score

    def survey(self, settings: AnchorSettings) -> Asking[None]:
        """Fit on inputs that all explanations share, so that most find the guide ready."""
        probe, space = self.probe, self.probe.space
        count = min(SURVEY_ROWS, settings.budget // 5, probe.room // 2)
        if count < 2:
            raise Exhausted
        requests = space.survey(count, Streams(settings.random_state)("survey"))
        trials = yield from together(*map(probe.try_request, requests))
        self.free_draws, y = trials[0].samples, self._evidence(trials)
        memo, name = space.memo(), (requests[0].shared, y.tobytes())
        if name not in memo:
            if len(memo) >= KEPT_GUIDES:
                memo.clear()
            classified = space.classify(np.concatenate([trial.samples for trial in trials]))
            guide = Guide.blank(space.levels, self.band, y)
            for _ in range(1 if len(guide.units) else 2):  # a second look finds the weaker units
                guide = guide.fitted(space.levels, classified, y, freedom=6, rounds=25)
            memo[name] = guide, classified[: len(self.free_draws)].copy(order="F")
        guide, self.free_levels = memo[name]
        self.guide = self._shared = replace(guide, band=self.band)
        self.base_rate = float(trials[0].agree.mean())

    def correct(self, lost: bool) -> None:
        """Fit to the trials so far. A `lost` search splits the instance's own levels, which may be
        too coarse to hold the prediction, and trusts the survey less."""
        if lost and not self.zoomed:
            self._zoom()
        space, trials = self.probe.space, self.probe.trials
        classified = space.classify(np.concatenate([trial.samples for trial in trials]))
        y = self._evidence(trials)
        # Rules tried together share most of their draws, which must count once.
        mixing = np.random.default_rng(0).random(classified.shape[1])
        _, once = np.unique(np.einsum("su,u->s", classified, mixing) + y, return_index=True)
        freedom, rounds = (6, 24) if self.zoomed else (2, 8)
        self.guide = self._shared.fitted(space.levels, classified[once], y[once], freedom, rounds)
        inside = np.concatenate([np.full(len(t.agree), t.agree.mean() > 0.8) for t in trials])
        if self.band and inside.any():  # only how far off the guide is near a good rule matters
            error = np.std(y[inside] - self.guide.sums(classified[inside]))
            self.guide = replace(self.guide, noise=float(error) + 1e-3 * self.guide.spread)

    def nearby(self, plan: Plan, count: int) -> Samples:
        """Draws on both sides of the boundary near the instance, which teach the guide most."""
        space, rng = self.probe.space, self.probe.rng
        free, near = space.sample_each([(), plan.rule], count, rng)
        near[::2] = space.instance
        loose = rng.random(free.shape) < 0.8 * rng.random((count, 1)) ** 1.5
        return np.where(loose, free, near)

    def pinned(self, longest: int | None) -> list[Plan]:
        """Rules that hold ever more units at the instance's own level. The guide only has to
        put them in a fair order."""
        space, levels, guide = self.probe.space, self.probe.space.levels, self.guide
        own_terms = np.take_along_axis(guide.terms, levels.own[guide.units, None], axis=1)
        weight = np.zeros(len(levels.own))
        weight[guide.units] = (levels.mass[guide.units] * abs(guide.terms - own_terms)).sum(axis=1)
        own = np.arange(levels.mass.shape[1]) == levels.own[:, None]
        units = [u for u in np.argsort(-weight, kind="stable") if levels.mass[u] @ own[u] < 1]
        parts = tuple(Part.allowing(space, unit, own[unit]) for unit in units[:longest])
        lengths = np.geomspace(1, max(len(parts), 1), 6).round().astype(int)
        return [Plan(parts[:length]) for length in lengths]

    def _zoom(self) -> None:
        self.zoomed, space = True, self.probe.space
        count = len(space.levels.own)
        if finer := space.finer(np.arange(count) if count <= 200 else self.guide.units):
            self.probe.space, parents = finer
            self._shared = self._shared.on_finer(parents)
            self.free_levels = self.probe.space.classify(self.free_draws)

    def _evidence(self, trials: list[Trial]) -> np.ndarray:
        return np.concatenate([t.margin if self.band else t.agree for t in trials]).astype(float)

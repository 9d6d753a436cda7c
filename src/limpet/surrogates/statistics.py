"""The statistics local model: change one term at a time, and sum up the scores."""

from dataclasses import dataclass

import numpy as np

from limpet.model.requests import Samples
from limpet.surrogates.evidence import Evidence, Fit, LocalModel, floats
from limpet.surrogates.linear import Linear, LinearFit
from limpet.surrogates.neighbourhood import Neighbourhood


@dataclass(frozen=True)
class StatisticsFit(LinearFit):
    """It predicts the instance's own score plus the effect that each change has alone."""

    means: tuple[float, ...]
    """Of the scores where only this term changed; NaN if it never did."""
    medians: tuple[float, ...]
    deviations: tuple[float, ...]
    counts: tuple[int, ...]


class Statistics(Linear):
    name = "statistics"

    def draw(
        self, neighbourhood: Neighbourhood, start: int, count: int, rng: np.random.Generator
    ) -> Samples:
        units = np.arange(start, start + count) % len(neighbourhood.names)
        return neighbourhood.isolated(units, rng)

    def fit(self, evidence: Evidence) -> StatisticsFit:
        terms = len(evidence.origin)
        summaries = [_summarise(evidence, term, terms) for term in range(terms)]
        *columns, counts = np.array(summaries).T
        weights, slopes, errors, means, medians, deviations = map(floats, columns)
        counted = tuple(map(int, counts))
        value = evidence.own_score
        return StatisticsFit(weights, slopes, errors, value, means, medians, deviations, counted)

    def change(self, before: Fit, after: Fit, evidence: Evidence) -> float:
        waiting = len(evidence) < len(evidence.origin)  # some terms have not had their turn
        return np.inf if waiting else super().change(before, after, evidence)

    def fit_few(self, evidence: Evidence, most: int) -> Fit:
        return LocalModel.fit_few(self, evidence, most)


def _summarise(evidence: Evidence, term: int, terms: int) -> tuple[float, ...]:
    offsets, scores = evidence.offsets[term::terms, term], evidence.scores[term::terms]
    if not offsets.any():
        return 0.0, 0.0, np.inf, np.nan, np.nan, np.nan, 0
    size = 1.0 if evidence.binary[term] else float(offsets.std() or abs(offsets[0]))
    offsets, scores = offsets[offsets != 0], scores[offsets != 0]
    effects, leverage = scores - evidence.own_score, offsets @ offsets
    slope = offsets @ effects / leverage
    misses, count = effects - slope * offsets, len(scores)
    error = np.sqrt(misses @ misses / (count - 1) / leverage) if count > 1 else np.inf
    summary = scores.mean(), float(np.median(scores)), scores.std()
    return slope * size, slope, error * size, *summary, count

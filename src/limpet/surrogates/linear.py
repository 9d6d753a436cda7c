"""The linear local model: a Bayesian ridge regression that chooses its own penalty."""

from dataclasses import dataclass, replace

import numpy as np

from limpet.surrogates.evidence import Evidence, Fit, LocalModel, floats, root_mean_square

PENALTIES = np.logspace(-10, 2, 37)[:, None]
"""For each row, on terms of unit variance."""
STRONG = 10
"""How much larger than the rest the weight of a term that stands out is expected to be."""


@dataclass(frozen=True)
class LinearFit(Fit):
    slopes: tuple[float, ...]
    errors: tuple[float, ...]
    """The standard error of each weight."""
    value: float
    """At the instance."""

    def predict(self, offsets: np.ndarray) -> np.ndarray:
        return np.asarray(offsets @ np.array(self.slopes) + self.value)


class Linear(LocalModel):
    name = "linear"

    def fit(self, evidence: Evidence) -> LinearFit:
        slopes, errors = np.zeros((2, len(evidence.origin)))
        (varied,) = evidence.spread.nonzero()
        if len(evidence) < 3:
            errors += np.inf
        elif len(varied) and evidence.variation:
            ruler = _ruler(evidence, varied)
            found, uncertainty, prior = _ridge(evidence, varied, ruler)
            slopes[varied] = found / ruler
            errors += prior  # nothing was learned about a term that never varied
            errors[varied] = uncertainty / ruler * evidence.sizes[varied]
        value = evidence.level - float(evidence.centre @ slopes)
        return LinearFit(floats(slopes * evidence.sizes), floats(slopes), floats(errors), value)

    def fit_few(self, evidence: Evidence, most: int) -> Fit:
        chosen = _forward(evidence, most)
        fit = self.fit(evidence.only(chosen))
        errors = np.zeros(len(evidence.origin))
        errors[chosen] = np.array(fit.errors)[chosen]
        return replace(fit, errors=floats(errors))

    def change(self, before: Fit, after: Fit, evidence: Evidence) -> float:
        # Weights that are all near zero have settled, however they compare with one another.
        old, new = np.array([before.weights, after.weights])
        size = max(float(new @ new) ** 0.5, evidence.variation)
        return float(np.linalg.norm(new - old)) / (size or 1.0)


def _ruler(evidence: Evidence, varied: np.ndarray) -> np.ndarray:
    """The change in each term whose effect is expected to be of one common size."""
    if evidence.one_scale:
        return np.full(len(varied), root_mean_square(evidence.spread[varied]))
    ruler = np.where(evidence.binary, 0.5, evidence.spread)
    if len(evidence) < 2 * len(varied):  # too few rows to weigh every term: favour the clear ones
        ruler[_forward(evidence, len(evidence) // 4, 2 * np.log(len(varied)))] /= STRONG
    return np.asarray(ruler[varied])


def _ridge(
    evidence: Evidence, varied: np.ndarray, ruler: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The effect of one `ruler` of each term, its standard error, and the prior's."""
    rows, scores = len(evidence), (evidence.scores - evidence.level) / evidence.variation
    power, axes = _principal_axes(evidence, varied, ruler)
    along = (scores @ evidence.offsets)[varied] / ruler @ axes
    penalty, noise = _choose_penalty(rows, power, along, evidence.one_scale)
    if evidence.one_scale:  # pixels have hundreds of faint patterns, which turn a map to speckle
        penalty = max(penalty, 0.02 * power.sum() * noise**0.5)
    shares, damped = axes**2, power + penalty
    # Where numbers move together, what tells them apart is thin. A slope across it reaches far
    # beyond the neighbours, so it is trusted only as far as the model is linear.
    spread = np.where(evidence.binary | evidence.one_scale, 0.0, evidence.spread)
    independent = rows * (spread[varied] / ruler) ** 2 @ shares
    effects = along / np.maximum(damped, noise * independent)
    doubt = noise / damped + (along / damped - effects) ** 2
    prior, unseen = noise / penalty, np.maximum(1 - shares.sum(axis=1), 0)
    variance, found, unit = shares @ doubt + prior * unseen, axes @ effects, evidence.variation
    if not evidence.provisional and evidence.families.any():
        slopes = np.zeros(len(evidence.origin))
        slopes[varied] = found / ruler
        pulls = _family_pulls(evidence, scores, slopes)[:, varied] / ruler
        variance = np.maximum(variance, (((pulls @ axes / damped) @ axes.T) ** 2).sum(axis=0))
    return found * unit, np.sqrt(variance) * unit, prior**0.5 * unit


def _family_pulls(evidence: Evidence, scores: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """How the misses of each family pull on each slope, for cluster-robust standard errors."""
    misses = np.zeros((evidence.families.max() + 1, len(scores)))
    fitted = evidence.offsets @ slopes - evidence.centre @ slopes
    misses[evidence.families, np.arange(len(scores))] = scores - fitted
    return np.asarray(misses @ evidence.offsets - misses.sum(axis=1)[:, None] * evidence.centre)


def _choose_penalty(
    rows: int, power: np.ndarray, along: np.ndarray, one_scale: bool
) -> tuple[float, float]:
    """The penalty under which the scores are most likely, and the share of them that is noise."""
    penalties = rows * PENALTIES
    damped = power + penalties
    misfit = np.maximum(rows - (along**2 / damped).sum(axis=1), rows * 1e-12)
    best = ((rows - 1) * np.log(misfit) + np.log(damped / penalties).sum(axis=1)).argmin()
    if one_scale:
        # Faint patterns of pixels can mimic a model's curvature, which turns the map to speckle.
        # So the further the model is from linear, the more the fit keeps to strong patterns.
        least = 0.02 * power.sum() * (misfit[best] / rows) ** 0.5
        best = max(best, abs(np.log(penalties / least)).argmin())
    return float(penalties[best, 0]), float(misfit[best]) / (rows - 1)


def _principal_axes(
    evidence: Evidence, varied: np.ndarray, ruler: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which the terms vary, as columns, after their sums of squares."""
    centre, rows = evidence.centre[varied], len(evidence)
    if len(varied) <= rows:
        products = evidence.products[varied][:, varied] - rows * centre * centre[:, None]
        power, axes = np.linalg.eigh(products / (ruler * ruler[:, None]))
        real = power > power[-1] * 1e-12
        return power[real], axes[:, real]
    terms = evidence.offsets.take(varied, axis=1)
    terms -= centre  # in place, as a long text's terms fill hundreds of megabytes
    terms /= ruler
    power, mixes = np.linalg.eigh(terms @ terms.T)
    real = power > power[-1] * 1e-10
    return power[real], terms.T @ (mixes[:, real] / np.sqrt(power[real]))


def _forward(evidence: Evidence, most: int, significance: float = 0.0) -> np.ndarray:
    """Up to `most` terms, each the one that adds most to those before it, for as long as its
    squared t statistic exceeds `significance`."""
    rows, spread = len(evidence), evidence.spread
    terms = evidence.offsets - evidence.centre
    terms /= np.where(spread > 0, spread, np.inf)
    left = evidence.scores - evidence.level
    pull, norms = left @ terms, rows * (spread > 0.0).astype(float)
    basis = np.zeros((min(most, rows, len(spread)), rows))
    chosen: list[int] = []
    for step in range(len(basis)):
        gains = pull**2 / np.where(norms > 1e-8 * rows, norms, np.inf)
        best = int(gains.argmax())
        least = max(significance * (left @ left) / (rows - step), 1e-12 * evidence.variation**2)
        if gains[best] <= least:
            break
        new = terms[:, best] - basis[:step] @ terms[:, best] @ basis[:step]
        basis[step] = new / np.linalg.norm(new)
        overlap, explained = basis[step] @ terms, basis[step] @ left
        pull, norms = pull - explained * overlap, norms - overlap**2
        left = left - explained * basis[step]
        chosen.append(best)
    return np.array(chosen, dtype=int)

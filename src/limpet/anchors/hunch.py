"""What the rows tried so far suggest about rules that keep units. It steers, and proves nothing."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import stdtr

from limpet.anchors.probe import Probe

MOST_MODELLED_UNITS = 100
MOST_MODELLED_ROWS = 300
IMAGINED = 256
CURVES, NOISES = (0.03, 0.5, 4.0), (0.002, 0.05, 0.5)


class Hunch:
    """A reading of every trial so far. Few units get a model of the margin; many are screened."""

    def __init__(self, probe: Probe, imagined: np.ndarray, earlier: "Hunch | None") -> None:
        space, trials = probe.space, probe.trials
        self.kept = np.concatenate([space.classify(t.samples) == space.levels.own for t in trials])
        self.batch = np.repeat(np.arange(len(trials)), [len(t.agree) for t in trials])
        self.agree = np.concatenate([t.agree for t in trials])
        self.margin = _filled(np.concatenate([t.margin for t in trials]), self.agree)
        self.modelled = self.kept.shape[1] <= MOST_MODELLED_UNITS
        self._imagined = imagined
        self._risks: dict[frozenset[int], np.ndarray] = {}
        self._fitted: MarginModel | None = None
        self._rows_left: int = probe.allowance.rows
        if earlier and earlier._rows_left == self._rows_left:  # the model has said nothing new
            self._risks, self._fitted = earlier._risks, earlier._fitted

    def risk(self, units: Sequence[int]) -> float:
        """The share of draws that would fail with these units kept."""
        if self.modelled:
            return float(self._imagine(units)[1].mean())
        margin = self.margin[self._keeping(units)]
        if len(margin) < 4:
            return 0.5
        return float(stdtr(len(margin) - 1, -margin.mean() / (margin.std(ddof=1) + 1e-12)))

    def ranked(self, units: Sequence[int]) -> list[int]:
        """The other units, the one that would help these most first."""
        if self.modelled:
            kept, risk = self._imagine(units)
            gain = (risk.mean() - risk) @ kept
        else:
            gain = self._evidence(units, self._keeping(units))
            if not self._stands_out(gain):  # many small effects, which every draw tells about
                gain = self._overall
        order = np.argsort(-gain, kind="stable")
        return order[~np.isin(order, units)].tolist()

    def is_clear(self, units: Sequence[int]) -> bool:
        """Whether one more unit stands out from chance."""
        if self._stands_out(self._evidence(units, self._keeping(units))):
            return True
        return not self.modelled and self._stands_out(np.delete(self._overall, units))

    def _keeping(self, units: Sequence[int]) -> np.ndarray:
        return np.asarray(self.kept[:, units].all(axis=1))

    def _stands_out(self, evidence: np.ndarray) -> bool:
        return bool(evidence.max() > np.sqrt(2 * np.log(len(evidence))) + 0.5)

    @cached_property
    def _overall(self) -> np.ndarray:
        return self._evidence([], np.ones(len(self.agree), dtype=bool))

    def _evidence(self, units: Sequence[int], rows: np.ndarray) -> np.ndarray:
        """For each unit, how many standard errors higher the margin is where it is kept too.

        Every draw changes a random group of units, so a few dozen single out one in thousands.
        """
        kept, margin = self.kept[rows], self.margin[rows]
        _, batch, size = np.unique(self.batch[rows], return_inverse=True, return_counts=True)
        # Batches differ in how much they change, so each is compared only with itself.
        rise = margin - (np.bincount(batch, margin) / size)[batch]
        share = (np.bincount(batch, kept.mean(axis=1)) / size)[batch]
        error = np.sqrt(rise**2 @ (share * (1 - share)))
        evidence = np.einsum("r,ru->u", rise, kept) / (error + 1e-12)
        evidence[list(units)] = 0
        return np.asarray(evidence)

    def _imagine(self, units: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        kept = self._imagined.copy()
        kept[:, units] = True
        if (rule := frozenset(units)) not in self._risks:
            self._risks[rule] = self._model.chance_of_failing(kept)
        return kept, self._risks[rule]

    @property
    def _model(self) -> "MarginModel":
        if self._fitted is None:
            pairs = zip(map(bytes, np.packbits(self.kept, axis=1)), self.margin.tolist())
            rows = list({pair: row for row, pair in enumerate(pairs)}.values())
            rows = rows[-MOST_MODELLED_ROWS:]
            self._fitted = MarginModel(self.kept[rows], self.margin[rows])
        return self._fitted


def imagined_masks(units: int, rng: np.random.Generator) -> np.ndarray:
    """Masks to try on a `MarginModel`, each with its opposite."""
    half = rng.random((IMAGINED, min(units, MOST_MODELLED_UNITS))) < 0.5
    return np.concatenate([half, ~half])


def _filled(margin: np.ndarray, agree: np.ndarray) -> np.ndarray:
    """Margins that bear out the decisions. Where there is none, a usual one stands in."""
    sound = np.isfinite(margin) & ((margin >= 0) == agree)
    usual = np.median(np.abs(margin[sound])) if sound.any() else 1.0
    return np.where(sound, margin, np.where(agree, 1.0, -1.0) * (usual or 1.0))


class MarginModel:
    """A Gaussian process on masks: a linear part, interactions and noise, in the likeliest mix."""

    def __init__(self, kept: np.ndarray, margin: np.ndarray) -> None:
        self._signs, self._mean = 2.0 * kept - 1, margin.mean()
        self._weight = np.full(kept.shape[1], 1 / kept.shape[1])
        rise = margin - self._mean
        # A few units usually do most, so a first linear fit says which to attend to.
        gram = self._likeness(self._signs) + 1 + 0.1 * np.eye(len(kept))
        effect = (np.linalg.solve(gram, rise) @ self._signs) ** 2 + 1e-12
        self._weight = (self._weight + effect / effect.sum()) / 2
        likeness = self._likeness(self._signs)
        fits = [_fit(likeness, rise, curve, noise) for curve, noise in product(CURVES, NOISES)]
        _, self._curve, self._noise, self._root, self._white = min(fits, key=lambda fit: fit[0])
        self._scale = np.mean(self._white**2) + (0.2 * self._mean) ** 2 / len(kept) + 1e-12

    def chance_of_failing(self, kept: np.ndarray) -> np.ndarray:
        near = _kernel(self._likeness(2.0 * kept - 1), self._curve)
        white = solve_triangular(self._root, near.T, lower=True, check_finite=False)
        doubt = _kernel(np.ones(1), self._curve) + self._noise - (white**2).sum(axis=0)
        sigmas = (self._mean + self._white @ white) / np.sqrt(self._scale * doubt)
        # The logistic curve has heavier tails than the normal one, as real models do.
        return np.asarray(0.5 - 0.5 * np.tanh(0.85 * sigmas))

    def _likeness(self, signs: np.ndarray) -> np.ndarray:
        return np.asarray((signs * self._weight) @ self._signs.T)


def _kernel(likeness: np.ndarray, curve: float) -> np.ndarray:
    return np.asarray(1 + likeness + curve * np.exp(2 * (likeness - 1)))


def _fit(
    likeness: np.ndarray, rise: np.ndarray, curve: float, noise: float
) -> tuple[float, float, float, np.ndarray, np.ndarray]:
    """How unlikely the margins are under this mix, the mix, and what predictions need."""
    root = np.linalg.cholesky(_kernel(likeness, curve) + noise * np.eye(len(rise)))
    white = solve_triangular(root, rise, lower=True, check_finite=False)
    surprise = len(rise) / 2 * np.log(white @ white + 1e-12) + np.log(root.diagonal()).sum()
    return surprise, curve, noise, root, white

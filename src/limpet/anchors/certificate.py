"""The certificate: a test of "precision ≥ τ" that stays valid however often it is looked at.

The likelihood ratio of the draws, averaged over every precision above τ, is a supermartingale
while the true precision is τ or less. By Ville's inequality it ever reaches 1/δ with probability
at most δ.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln


@dataclass(frozen=True)
class Tally:
    """How many draws kept the prediction, and how many did not."""

    agreed: int = 0
    failed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.agreed + other.agreed, self.failed + other.failed)

    @property
    def draws(self) -> int:
        return self.agreed + self.failed

    @property
    def precision(self) -> float | None:
        return self.agreed / self.draws if self.draws else None

    def chance_above(self, precision: float) -> float:
        """How plausible a higher true precision is. It steers effort, and proves nothing."""
        return float(betainc(self.failed + 0.5, self.agreed + 0.5, 1 - precision))


def _log_evidence(agreed: float, failed: float, tau: float) -> float:
    tail = betainc(failed + 1, agreed + 1, 1 - tau)
    if tail <= 0:
        return -math.inf
    at_tau = agreed * math.log(tau) + (failed + 1) * math.log1p(-tau)
    return float(betaln(agreed + 1, failed + 1) + math.log(tail) - at_tau)


@dataclass(frozen=True)
class Test:
    """Decides on precision `tau`, and is wrong either way with probability at most `delta`.

    >>> test = Test(tau=0.95, delta=0.05)
    >>> test.certifies(Tally(88, 0)), test.certifies(Tally(87, 0)), test.refutes(Tally(20, 8))
    (True, False, True)
    """

    tau: float
    delta: float
    flawless: float = 0.0
    """The weight that the average gives to a precision of exactly 1. Any weight is as valid; more
    shortens a run without failures, and lengthens the others."""

    def certifies(self, tally: Tally) -> bool:
        return self._passes(tally.agreed, tally.failed, self.tau)

    def refutes(self, tally: Tally) -> bool:
        return _log_evidence(tally.failed, tally.agreed, 1 - self.tau) >= -math.log(self.delta)

    def lower_bound(self, tally: Tally) -> float:
        """The highest precision that these draws would have certified."""
        low, high = (self.tau, 1.0) if self.certifies(tally) else (0.0, self.tau)
        for _ in range(16):
            middle = (low + high) / 2
            passes = self._passes(tally.agreed, tally.failed, middle)
            low, high = (middle, high) if passes else (low, middle)
        return low

    def draws_needed(self, tally: Tally, precision: float, most: int) -> int:
        """How many more draws would certify, if `precision` of them agreed; up to `most`."""
        low, high = 0, most
        while high - low > max(1, high // 100):
            more = (low + high) // 2
            agreed, failed = tally.agreed + more * precision, tally.failed + more * (1 - precision)
            low, high = (low, more) if self._passes(agreed, failed, self.tau) else (more, high)
        return high

    def _passes(self, agreed: float, failed: float, tau: float) -> bool:
        evidence = _log_evidence(agreed, failed, tau) + math.log1p(-self.flawless)
        if self.flawless and not failed:
            evidence = np.logaddexp(evidence, math.log(self.flawless) - agreed * math.log(tau))
        return bool(evidence >= -math.log(self.delta))

"""KL-LUCB (Kaufmann and Kalyanakrishnan, 2013): finds the most precise rules among many."""

from collections.abc import Sequence

import numpy as np
from scipy.special import rel_entr

from limpet.anchors.probe import Probe
from limpet.model.requests import Asking
from limpet.schema import Rule


class Bandit:
    """Each rule is an arm, and a pull tries one draw under it."""

    def __init__(self, probe: Probe, rules: Sequence[Rule]) -> None:
        self.probe, self.rules = probe, rules
        self.agreed, self.draws = np.zeros(len(rules)), np.zeros(len(rules))

    @property
    def means(self) -> np.ndarray:
        return self.agreed / np.maximum(self.draws, 1)

    def pull(self, arms: np.ndarray, count: int) -> Asking[None]:
        trials = yield from self.probe.measure([self.rules[arm] for arm in arms], count)
        self.agreed[arms] += [trial.tally.agreed for trial in trials]
        self.draws[arms] += [trial.tally.draws for trial in trials]

    def best(self, wanted: int, epsilon: float, delta: float, most: int) -> Asking[np.ndarray]:
        """The `wanted` best arms to within `epsilon`, with probability 1 - `delta`, unless that
        takes over `most` pulls.

        The paper pulls the two most doubtful arms once each. A call costs too much for that, so
        each round here pulls every arm that is still in doubt, more times than the last.
        """
        arms, spent = np.arange(len(self.rules)), 0
        count = int(np.clip(most // (4 * len(arms)), 1, 8 if self.probe.space.dear else 32))
        for round_ in range(1, 30):
            yield from self.pull(arms, count)
            order, spent = np.argsort(-self.means, kind="stable"), spent + count * len(arms)
            top, rest = order[:wanted], order[wanted:]
            low, high = self._bounds(round_, delta)
            if not len(rest) or high[rest].max() - low[top].min() <= epsilon:
                break
            divide = (self.means[top[-1]] + self.means[rest[0]]) / 2
            doubtful = top[low[top] < divide - epsilon / 2], rest[high[rest] > divide + epsilon / 2]
            arms = np.concatenate(doubtful)
            count = min(2 * count, (most - spent) // len(arms))
            if count < 1:
                break
        return top

    def _bounds(self, round_: int, delta: float) -> tuple[np.ndarray, np.ndarray]:
        rate = np.log(405.5 * len(self.rules) * round_**1.1 / delta)
        reach, means = (rate + np.log(rate)) / np.maximum(self.draws, 1e-9), self.means
        near, far = np.array([means, means]), np.array([means * 0, means * 0 + 1])
        for _ in range(12):
            middle = (near + far) / 2
            within = rel_entr(means, middle) + rel_entr(1 - means, 1 - middle) <= reach
            near, far = np.where(within, middle, near), np.where(within, far, middle)
        return far[0], far[1]

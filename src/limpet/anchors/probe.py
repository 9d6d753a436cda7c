"""A search's view of the model: it tries samples, and remembers. None of it is proof."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from limpet.anchors.certificate import Tally
from limpet.anchors.memory import Memory, hashed
from limpet.anchors.space import Space
from limpet.model.outputs import Outputs
from limpet.model.requests import (
    Allowance,
    Asking,
    Exhausted,
    Need,
    Request,
    Samples,
    ask,
    together,
)
from limpet.model.targets import Target
from limpet.schema import Rule


@dataclass(frozen=True)
class Trial:
    """Samples, and whether each kept the prediction."""

    rule: Rule | None
    """The rule that they are fair draws under, if any."""
    samples: Samples
    agree: np.ndarray
    margin: np.ndarray
    """The probe's gauge: by default how safely each agreed, or NaN without scores."""

    @cached_property
    def tally(self) -> Tally:
        agreed = int(np.count_nonzero(self.agree))
        return Tally(agreed, len(self.agree) - agreed)


class Probe:
    def __init__(
        self, space: Space, target: Target, allowance: Allowance, rng: np.random.Generator
    ) -> None:
        self.space, self.target, self.allowance, self.rng = space, target, allowance, rng
        self.need: Need = "decisions"
        self.gauge: Callable[[Outputs], np.ndarray | None] = target.margin
        """What is kept of each output, beside whether it agrees."""
        self.reserve = 0
        """Rows that are kept back for the certificate."""
        self.trials: list[Trial] = []
        self._memory = Memory()

    @property
    def room(self) -> int:
        """How many more samples the search may try."""
        return max(0, self.allowance.rows - self.reserve) // self.allowance.passes[self.need]

    def measure(self, rules: Sequence[Rule], count: int) -> Asking[list[Trial]]:
        """Try `count` draws under each rule, in one call and from the same random numbers."""
        drawn = self.space.sample_each(rules, count, self.rng)
        if not any(condition.on_output for rule in rules for condition in rule):
            return (yield from self.try_samples(list(zip(rules, drawn))))
        requests = [Request(self.space, samples) for samples in drawn]
        trials = yield from together(*map(self.try_request, requests, rules))
        self.trials += trials
        return trials

    def try_samples(self, parts: Sequence[tuple[Rule | None, Samples]]) -> Asking[list[Trial]]:
        """Try several sets of samples in one call. Rows seen before cost nothing."""
        samples = np.concatenate([part for _, part in parts])
        hashes = hashed(samples)
        new = self._memory.unknown(hashes)
        if len(new) > self.room:
            raise Exhausted
        if len(new):
            outputs = yield from ask(self.space, samples[new], self.need)
            self._memory.learn(hashes[new], *self._judge(outputs))
        agree, margin = self._memory.recall(hashes)
        ends = accumulate(len(part) for _, part in parts)
        trials = [
            Trial(rule, part, agree[end - len(part) : end], margin[end - len(part) : end])
            for (rule, part), end in zip(parts, ends)
        ]
        self.trials += trials
        return trials

    def try_request(self, request: Request, rule: Rule | None = None) -> Asking[Trial]:
        """Send every sample to the model, whatever was seen before, and remember nothing."""
        (outputs,) = yield [request]
        agree, margin = self._judge(outputs)
        admitted = self.space.admits(rule or (), outputs)
        return Trial(rule, request.samples[admitted], agree[admitted], margin[admitted])

    def tally(self, rule: Rule) -> Tally:
        """All the fair draws under `rule` so far."""
        total, conditions = Tally(), set(rule)
        for trial in self.trials:
            if trial.rule is None or not (self.space.independent or len(trial.rule) == len(rule)):
                continue
            if len(trial.rule) == len(rule) and all(c in rule for c in trial.rule):
                total += trial.tally
            elif self.space.independent and conditions.issuperset(trial.rule):
                if any(condition.on_output for condition in conditions.difference(trial.rule)):
                    continue
                agree = trial.agree[self.space.holds(rule, trial.samples)]
                total += Tally(int(agree.sum()), int((~agree).sum()))
        return total

    def best(self) -> Rule:
        """The most precise rule tried, with a leaning to short and well-tried ones."""

        def merit(rule: Rule) -> float:
            tally = self.tally(rule)
            precision = (tally.agreed + 1) / (tally.draws + 2)
            doubt = math.sqrt(precision * (1 - precision) / (tally.draws + 2))
            return precision - doubt - 0.004 * len(rule)

        tried = sorted(self.trials, key=lambda trial: -trial.agree.sum() / (len(trial.agree) + 2))
        rules = list(dict.fromkeys(trial.rule for trial in tried if trial.rule is not None))
        return max(rules[:100], key=merit, default=())

    def _judge(self, outputs: Outputs) -> tuple[np.ndarray, np.ndarray]:
        margin = self.gauge(outputs)
        if margin is None:
            margin = np.full(len(outputs), np.nan)
        return self.target.holds(outputs), margin

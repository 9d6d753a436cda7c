"""Puts a search's rules to the certificate, on fresh draws, and keeps the account of δ."""

from dataclasses import dataclass, field
from typing import Literal

from limpet.anchors.certificate import Tally, Test
from limpet.anchors.probe import Probe, Trial
from limpet.anchors.settings import AnchorSettings
from limpet.model.requests import Asking, Request, together
from limpet.schema import Rule
from limpet.streams import Streams

Status = Literal["certified", "not_reached", "out_of_budget", "refuted"]

SHARE = 0.7
"""Each attempt spends this share of what is left of δ, so that all of them spend at most δ."""
DEAR_FLAWLESS = 0.5
"""Where rows are dear, the search aims at rules that never fail."""
REAL_ROWS, DEAR_REAL_ROWS = 300, 100
STEP_DRAWS, DEAR_STEP_DRAWS = 60, 8


class NoDrawsLeft(Exception):
    """Every real input has been used, so no further rule can be certified."""


@dataclass
class Attempt:
    """One rule, weightiest condition first, and the evidence on it."""

    rule: Rule
    test: Test
    status: Status = "out_of_budget"
    trials: list[Trial] = field(default_factory=list)
    real: Tally = field(default_factory=Tally)
    dry: bool = False
    """Whether the space ran out of draws."""

    @property
    def tally(self) -> Tally:
        return sum((trial.tally for trial in self.trials), Tally())


class Judge:
    def __init__(
        self, probe: Probe, settings: AnchorSettings, streams: Streams, phase: str
    ) -> None:
        self.probe, self.settings, self.streams, self.phase = probe, settings, streams, phase
        self.attempts: list[Attempt] = []
        self._delta_left = 1 - settings.confidence

    @property
    def verdict(self) -> Attempt | None:
        """The last rule certified, best one that real rows bear out; or else the last one tried."""
        certified = [attempt for attempt in self.attempts if attempt.status == "certified"]
        borne_out = [attempt for attempt in certified if self._borne_out(attempt)]
        return next(reversed(borne_out or certified or self.attempts), None)

    @property
    def finished(self) -> bool:
        """Whether a rule is certified, or there is no δ or no draw left for another."""
        last = self.verdict
        return last is not None and (last.status == "certified" or last.dry or not self._delta_left)

    def _borne_out(self, attempt: Attempt) -> bool:
        # Real texts and images are far from their perturbations; real rows are not.
        return self.probe.space.dear or not attempt.test.refutes(attempt.real)

    def draws_for(self, precision: float) -> int:
        """About what the next certificate costs, for a rule of this true precision."""
        return self._test(SHARE).draws_needed(Tally(), precision, int(500 / self.settings.slack))

    def accepts(self, rule: Rule) -> Asking[bool]:
        """Whether the search can stop at `rule`. A rule that looks dear to certify is given up."""
        space, slack = self.probe.space, self.settings.slack
        attempt = self._open(rule, SHARE)
        yield from self._examine(attempt, give_up_under=1 - slack * (0.45 if space.dear else 0.76))
        if attempt.dry and attempt.status != "certified":
            raise NoDrawsLeft
        if attempt.status != "certified":
            # The draws prove nothing now, but the search can learn from them.
            self.probe.trials += attempt.trials
            return False
        return self._borne_out(attempt)

    def last_try(self, rule: Rule) -> Asking[None]:
        """Spend the rest of δ on one rule, and give up only when it looks hopeless."""
        hopeless = 1 - 0.9 * self.settings.slack
        yield from self._examine(self._open(rule, 1.0), hopeless, final=True)

    def decide(self, rule: Rule) -> Asking[None]:
        """Spend all of δ on one rule, until it is certified or refuted or the budget is gone."""
        yield from self._examine(self._open(rule, 1.0), give_up_under=0.0, final=True)

    def _test(self, share: float) -> Test:
        flawless = DEAR_FLAWLESS if self.probe.space.dear else 0.0
        return Test(self.settings.precision, self._delta_left * share, flawless)

    def _open(self, rule: Rule, share: float) -> Attempt:
        attempt = Attempt(rule, self._test(share))
        self._delta_left *= 1 - share
        self.attempts.append(attempt)
        return attempt

    def _examine(self, attempt: Attempt, give_up_under: float, final: bool = False) -> Asking[None]:
        certify = self._certify(attempt, give_up_under)
        describing = REAL_ROWS + STEP_DRAWS * len(attempt.rule)
        if (
            not self.probe.space.dear
            and self.probe.room > 4 * describing + 200 / self.settings.slack
        ):
            yield from together(certify, self._measure_real(attempt), self._measure_steps(attempt))
            return
        yield from certify
        if final or attempt.status == "certified":
            self.probe.reserve = 0
            yield from self._measure_real(attempt)
            yield from self._measure_steps(attempt)

    def _certify(self, attempt: Attempt, give_up_under: float) -> Asking[None]:
        space, test = self.probe.space, attempt.test
        rng = self.streams(self.phase, len(self.attempts))
        while count := self._next_count(attempt):
            samples = space.fresh(attempt.rule, count, rng)
            if len(samples):
                request = Request(space, samples)
                attempt.trials.append((yield from self.probe.try_request(request, attempt.rule)))
            tally, attempt.dry = attempt.tally, len(samples) < count
            if test.certifies(tally):
                attempt.status = "certified"
            elif test.refutes(tally):
                attempt.status = "refuted"
            elif attempt.dry or tally.chance_above(give_up_under) < 0.15:
                attempt.status = "not_reached"
            else:
                continue
            return

    def _next_count(self, attempt: Attempt) -> int:
        tally, slack = attempt.tally, self.settings.slack
        if self.probe.space.dear:
            # Small steps, and never more than a run without failures would need.
            most = max(int(0.8 / slack), tally.draws // 2)
            count = attempt.test.draws_needed(tally, 1.0, most)
        else:
            # Few steps: enough to finish at the precision seen so far, within reason.
            seen = tally if tally.draws else self.probe.tally(attempt.rule)
            failing = (seen.failed + 1.5) / (seen.draws + 3 / slack)
            most = max(int(36 / slack), 2 * tally.draws)
            count = attempt.test.draws_needed(tally, 1 - failing, most)
            count = int(1.2 * count + 3 / slack)
        largest = max(1_000, 2**24 // self.probe.space.instance.nbytes * 4)
        return min(count, largest, self.probe.allowance.samples())

    def _measure_real(self, attempt: Attempt) -> Asking[None]:
        space = self.probe.space
        count = min(DEAR_REAL_ROWS if space.dear else REAL_ROWS, self.probe.allowance.samples())
        request = space.real(attempt.rule, count, self.streams("real", len(self.attempts)))
        if request is not None and len(request.samples):
            attempt.real = (yield from self.probe.try_request(request, attempt.rule)).tally

    def _measure_steps(self, attempt: Attempt) -> Asking[None]:
        """Make sure that the rule has been tried as each of its conditions joins."""
        count = DEAR_STEP_DRAWS if self.probe.space.dear else STEP_DRAWS
        steps = [attempt.rule[:length] for length in range(1, min(len(attempt.rule), 20))]
        untried = [step for step in steps if self.probe.tally(step).draws < count]
        if untried and count * len(untried) <= self.probe.room:
            yield from self.probe.measure(untried, count)

"""The two anchor algorithms from end to end: find a rule, and check a given one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from limpet.anchors.certificate import Tally
from limpet.anchors.judge import STEP_DRAWS, Judge, NoDrawsLeft, Status
from limpet.anchors.probe import Probe, Trial
from limpet.anchors.result import Anchor, Step
from limpet.anchors.search import Search
from limpet.anchors.settings import AnchorSettings
from limpet.anchors.space import Space
from limpet.errors import InputError
from limpet.model.binding import bind
from limpet.model.outputs import Outputs
from limpet.model.requests import Allowance, Asking, Exhausted, Request, ask
from limpet.model.targets import Label, Target
from limpet.schema import Condition, Record, Rule, Settings
from limpet.streams import Streams

SHOWN = 5


@dataclass(frozen=True)
class Inquiry:
    """One question about one instance."""

    space: Space
    generator: Settings
    target: Target
    settings: AnchorSettings
    streams: Streams

    def find(self, search: Search, allowance: Allowance) -> Asking[Anchor]:
        """Search for a rule, and certify it."""
        own = yield from ask(self.space, self.space.instance)
        judge = yield from self._judge(own, allowance, "certificate")
        if not judge.probe.target.holds(own)[0]:
            raise InputError(
                f"The target is that the model {judge.probe.target.describe()}, but for this "
                f"{self.space.schema.noun} it gives {own.decision()!r:.80}. An anchor explains "
                "what the model does: choose a target that holds here, or use counterfactuals()."
            )
        probe, ran_out = judge.probe, False
        if allowance.samples() >= (least := judge.draws_for(1.0)):
            probe.reserve = max(least, min(3 * least, allowance.rows // 2))
        try:
            yield from search.run(probe, judge)
        except Exhausted:
            ran_out = True
        except NoDrawsLeft:
            pass
        if not judge.finished:
            with suppress(Exhausted):
                yield from judge.last_try(probe.best())
        assert judge.verdict is not None
        status = judge.verdict.status
        if status != "certified":
            status = "out_of_budget" if ran_out or status == "out_of_budget" else "not_reached"
        empty = status == "certified" and not judge.verdict.rule
        remarks = (yield from _on_blanks(probe)) if empty else ()
        anchor = self._anchor(judge, status, own, own.decision(), search)
        return replace(anchor, notes=(*remarks, *anchor.notes))

    def check(
        self, conditions: Sequence[Condition], prediction: Any, allowance: Allowance
    ) -> Asking[Anchor]:
        """Certify or refute a given rule. Without a `prediction`, it is the instance's own."""
        rule = self.space.arrange(conditions)
        if not self.space.holds(rule, self.space.instance)[0]:
            raise InputError(
                f"This {self.space.schema.noun} does not meet the rule. Give one that does, or "
                "leave out x and give prediction=."
            )
        own = yield from ask(self.space, self.space.instance)
        judge = yield from self._judge(own, allowance, "check")
        with suppress(Exhausted):
            rule = yield from _by_weight(judge.probe, rule)
        with suppress(Exhausted):
            yield from judge.decide(rule)
        assert judge.verdict is not None
        if isinstance(target := judge.probe.target, Label):
            prediction = target.label
        prediction = own.decision() if prediction is None else prediction
        return self._anchor(judge, judge.verdict.status, own, prediction, None)

    def _judge(self, own: Outputs, allowance: Allowance, phase: str) -> Asking[Judge]:
        def typical() -> Request:
            count = int(np.clip(self.settings.budget // 10, 2, 1000))
            return self.space.typical(count, Streams(self.settings.random_state)("typical"))

        target = yield from bind(self.target, own, typical)
        self.space.prepare(target, own)
        probe = Probe(self.space, target, allowance, self.streams("search"))
        return Judge(probe, self.settings, self.streams, phase)

    def _anchor(
        self, judge: Judge, status: Status, own: Outputs, prediction: Any, search: Search | None
    ) -> Anchor:
        attempt, probe, space = judge.verdict, judge.probe, self.space
        assert attempt is not None
        rule = attempt.rule
        tally = attempt.tally if attempt.trials or space.observed else probe.tally(rule)
        trials = attempt.trials or [trial for trial in probe.trials if trial.rule == rule]

        def step(length: int) -> Step:
            seen: Tally = tally if length == len(rule) else probe.tally(rule[:length])
            return Step(rule[length - 1], seen.precision, space.coverage(rule[:length]), seen.draws)

        steps = tuple(map(step, range(1, len(rule) + 1)))
        real, notes = attempt.tally if space.observed else attempt.real, space.notes(rule)
        if attempt.dry and status == "not_reached":
            notes.append(
                f"Only {attempt.tally.draws} unused real {space.schema.noun}s meet the rule, too "
                "few to decide. Give more data, or test the rule on generated draws."
            )
        elif status == "not_reached":
            notes += space.advice()
        return Anchor(
            conditions=space.arrange(rule),
            prediction=prediction,
            status=status,
            precision=tally.precision,
            precision_low=attempt.test.lower_bound(attempt.tally),
            draws=tally.draws,
            coverage=steps[-1].coverage if steps else space.coverage(()),
            data_agreed=real.agreed,
            data_rows=real.draws,
            steps=steps,
            distribution=space.distribution,
            population=space.population,
            target=probe.target.detached(),
            generator=self.generator.detached(),
            search=search,
            settings=self.settings,
            schema=space.schema,
            instance=space.records(space.instance)[0],
            example_records=_shown(space, trials, agree=True),
            exception_records=_shown(space, trials, agree=False),
            cost=probe.allowance.cost,
            notes=(*own.notes(self.settings.threshold), *notes),
        )


def _on_blanks(probe: Probe) -> Asking[tuple[str, ...]]:
    """A note where an empty rule owes its precision to what replaces the input."""
    if (blanks := probe.space.blanks(probe.rng)) is not None:
        samples, note = blanks
        with suppress(Exhausted):
            if (yield from probe.try_request(Request(probe.space, samples))).agree.mean() > 0.5:
                return (note,)
    return ()


def _by_weight(probe: Probe, rule: Rule) -> Asking[Rule]:
    """The conditions, the one that is missed most first. Dear rows are not spent on this."""
    if probe.space.dear or len(rule) < 2 or probe.room < 20 * STEP_DRAWS * len(rule):
        return rule
    without = [tuple(c for c in rule if c != dropped) for dropped in rule]
    trials = yield from probe.measure(without, STEP_DRAWS)
    order = np.argsort([trial.tally.agreed for trial in trials], kind="stable")
    return tuple(rule[index] for index in order)


def _shown(space: Space, trials: list[Trial], agree: bool) -> tuple[Record, ...]:
    rows = (row for trial in trials for row in trial.samples[trial.agree == agree][: 4 * SHOWN])
    distinct = list({row.tobytes(): row for row in rows}.values())[:SHOWN]
    return space.records(np.array(distinct)) if distinct else ()

"""`anchor` and `check`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from limpet.anchors.explain import Inquiry
from limpet.anchors.guided import GuidedSearch
from limpet.anchors.result import Anchor
from limpet.anchors.search import Search
from limpet.anchors.settings import AnchorSettings
from limpet.domain import Generator
from limpet.errors import InputError
from limpet.methods.workbench import Workbench
from limpet.model.parts import Function, as_target
from limpet.model.requests import Allowance, Asking
from limpet.model.scheduler import Job, Scheduler
from limpet.model.targets import Label, Target
from limpet.results import Result, load_result, restore
from limpet.schema import Condition, Rule
from limpet.streams import Streams


@dataclass(frozen=True)
class AnchorMethod:
    bench: Workbench
    settings: AnchorSettings
    target: Target
    search: Search
    generator: Generator

    @classmethod
    def of(
        cls,
        bench: Workbench,
        *,
        precision: float = 0.95,
        confidence: float = 0.95,
        target: Any = None,
        max_conditions: int | None = None,
        search: Search | None = None,
        generator: Any = None,
        budget: int | None = None,
        timeout: float | None = None,
    ) -> "AnchorMethod":
        if not isinstance(search, Search | None):
            raise InputError(
                f"search cannot be {search!r}. Give limpet.GuidedSearch() or limpet.BeamSearch()."
            )
        settings = AnchorSettings(
            precision,
            confidence,
            max_conditions,
            bench.threshold,
            bench.random_state,
            *bench.limits(budget, timeout),
        )
        chosen = bench.domain.choose(generator, "anchor")
        return cls(bench, settings, as_target(target), search or GuidedSearch(), chosen)

    def job(self, x: Any) -> Job[Anchor]:
        def start(allowance: Allowance) -> Asking[Anchor]:
            return self._inquiry(x).find(self.search, allowance)

        return Job(start, self.settings.budget, self.settings.timeout)

    def check_job(self, rule: Rule, x: Any, prediction: Any) -> Job[Anchor]:
        """Test `rule` around `x`, or with no instance if `x` is None."""

        def start(allowance: Allowance) -> Asking[Anchor]:
            if x is not None:
                return self._inquiry(x).check(rule, prediction, allowance)
            space = self.bench.domain.space_for_rule(rule, self.generator)
            streams = Streams(self.bench.random_state, repr(space.arrange(rule)).encode())
            inquiry = Inquiry(space, self.generator, self.target, self.settings, streams)
            return inquiry.check(rule, prediction, allowance)

        return Job(start, self.settings.budget, self.settings.timeout)

    def _inquiry(self, x: Any) -> Inquiry:
        instance = self.bench.domain.read(x)
        space = self.generator.space(self.bench.domain, instance)
        streams = self.bench.streams(instance)
        return Inquiry(space, self.generator, self.target, self.settings, streams)


def check(
    bench: Workbench, rule: Any, x: Any, prediction: Any, options: dict[str, Any]
) -> tuple[Scheduler, Job[Anchor]]:
    """The job that tests a saved or hand-written rule, and the scheduler to run it on.
    `options` holds only what the user gave."""
    rule = _read_rule(rule)
    if prediction is not None and "target" in options:
        raise InputError("Give prediction or target, not both: each says what the rule concludes.")
    if prediction is not None:
        options = {**options, "target": Label(prediction)}
    if isinstance(rule, Anchor):
        bench, options = _as_saved(rule, bench, options)
        if x is None and rule.instance is not None:
            x = rule.schema.single(rule.instance)
        if x is not None:
            bench.domain.confirm(rule.schema, x)
        prediction = rule.prediction if prediction is None else prediction
        rule = rule.conditions
    elif x is None and "target" not in options:
        raise InputError(
            "A hand-written rule needs a conclusion. Give prediction= (a label), target= (such as "
            "a range), or an x whose prediction the rule should keep."
        )
    return bench.scheduler, AnchorMethod.of(bench, **options).check_job(rule, x, prediction)


def _read_rule(rule: Any) -> Anchor | Rule:
    if isinstance(rule, os.PathLike) or (isinstance(rule, str) and rule.endswith(".json")):
        rule = load_result(rule)
    if isinstance(rule, Mapping):
        rule = restore(rule, "The rule", thorough=True) if "format" in rule else [rule]
    if isinstance(rule, Anchor):
        return rule
    listed = isinstance(rule, Iterable) and not isinstance(rule, str | bytes)
    conditions = list(rule) if listed else []
    if not listed or any(isinstance(each, Result) for each in conditions):
        raise InputError(
            f"A rule cannot be {rule!r:.80}. Give one Anchor, the path of its .json file, or a "
            'list of conditions such as [{"feature": "age", "low": 40}]. Check those of a batch, '
            "or a summary's `anchors`, one by one."
        )
    return tuple(c if isinstance(c, Condition) else Condition.written(c) for c in conditions)


def _as_saved(
    anchor: Anchor, bench: Workbench, options: dict[str, Any]
) -> tuple[Workbench, dict[str, Any]]:
    """Repeat the anchor's own claim, except where the user asks for another."""
    saved = anchor.settings
    if bench.threshold is None and saved.threshold is not None:
        model = bench.scheduler.model.with_threshold(saved.threshold)
        bench = replace(bench, scheduler=Scheduler(model, bench.scheduler.batch_size))
    if isinstance(anchor.target, Function) and callable(options.get("target")):
        options = {**options, "target": replace(anchor.target, function=options["target"])}
    claim = {
        "precision": saved.precision,
        "confidence": saved.confidence,
        "target": anchor.target,
        "generator": anchor.generator,
    }
    return bench, claim | options

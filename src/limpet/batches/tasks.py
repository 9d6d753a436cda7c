"""The pieces of work in a batch. Each is small enough to send to a worker."""

from dataclasses import dataclass, replace
from typing import Any

from limpet.anchors.explain import Inquiry
from limpet.anchors.result import Anchor
from limpet.errors import InputError
from limpet.methods.anchor import AnchorMethod
from limpet.methods.surrogate import SurrogateMethod
from limpet.model.requests import Allowance, Asking, Source
from limpet.model.scheduler import Job
from limpet.schema import Rule
from limpet.streams import Streams

Method = AnchorMethod | SurrogateMethod

MOST_FAILURES, MOST_DEAR_FAILURES = 1000, 100
"""A rule that would need more failed draws than this to certify again is too close to call."""


@dataclass(frozen=True)
class Explain:
    row: int
    x: Any

    @property
    def key(self) -> str:
        """Its name in a checkpoint."""
        return f"row {self.row}"

    def job(self, method: Method) -> Job[Any]:
        return method.job(self.x)


@dataclass(frozen=True)
class Recertify:
    """Test a rule around `x` again, with a small δ, on draws that nothing before it has used."""

    row: int
    x: Any
    rule: Rule
    delta: float
    owner: int
    """The row that the rule was found for."""

    @property
    def key(self) -> str:
        return f"rule of row {self.owner} around row {self.row}, delta {self.delta!r}"

    def job(self, method: Any) -> Job[Anchor]:
        settings = method.settings

        def start(allowance: Allowance) -> Asking[Anchor]:
            instance = method.bench.domain.read(self.x)
            space = method.generator.space(method.bench.domain, instance)
            streams = method.bench.streams(instance)
            inquiry = Inquiry(space, method.generator, method.target, settings, streams)
            if space.observed:
                # Held-out rows count once. Repeating the search reads past those that it spent.
                first = yield from inquiry.find(method.search, allowance)
                if first.conditions != self.rule:
                    raise InputError("The search gave another rule when it was repeated.")
                allowance.rows = settings.budget
            most = (MOST_DEAR_FAILURES if space.dear else MOST_FAILURES) / settings.slack
            allowance.rows = min(allowance.rows, int(most))
            strict = replace(
                inquiry,
                settings=replace(settings, confidence=1 - self.delta),
                streams=Streams(
                    streams.random_state, b"again %d " % self.owner + streams.fingerprint
                ),
            )
            anchor = yield from strict.check(self.rule, None, allowance)
            return replace(anchor, settings=settings, search=method.search)

        return Job(start, settings.budget, settings.timeout)


Task = Explain | Recertify


def source_of(method: Method, instance: Any) -> Source:
    """What the method draws from around an instance. Making it calls no model."""
    domain = method.bench.domain
    if isinstance(method, AnchorMethod):
        return method.generator.space(domain, instance)
    return method.generator.neighbourhood(domain, instance, method.recipe.settings.radius)

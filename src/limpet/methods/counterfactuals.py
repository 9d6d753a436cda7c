"""`counterfactuals`."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from limpet.domain import Generator
from limpet.errors import InputError
from limpet.methods.workbench import Workbench
from limpet.model.requests import Allowance, Asking
from limpet.model.scheduler import Job
from limpet.options import check_count
from limpet.surrogates.counterfactual_result import Counterfactuals, CounterfactualSettings
from limpet.surrogates.counterfactual_search import Question
from limpet.surrogates.moves import Limits

MOST_EXAMPLES = 100


@dataclass(frozen=True)
class CounterfactualMethod:
    bench: Workbench
    settings: CounterfactualSettings
    to: Any
    limits: Limits
    generator: Generator

    @classmethod
    def of(
        cls,
        bench: Workbench,
        *,
        n: int = 3,
        to: Any = None,
        frozen: Any = (),
        vary: Any = None,
        ranges: Any = None,
        generator: Any = None,
        budget: int | None = None,
        timeout: float | None = None,
    ) -> "CounterfactualMethod":
        check_count("n", n)
        if n is None or n > MOST_EXAMPLES:
            raise InputError(f"n must be a whole number from 1 to {MOST_EXAMPLES}; got {n!r}.")
        if not isinstance(ranges, Mapping | None):
            raise InputError(
                'ranges maps features to their limits: {"hours": (20, 35), "job": ["nurse"]}.'
            )
        limits = Limits(_listed(frozen), None if vary is None else _listed(vary), ranges or None)
        settings = CounterfactualSettings(
            int(n),
            limits != Limits(),
            bench.threshold,
            bench.random_state,
            *bench.limits(budget, timeout),
        )
        return cls(bench, settings, to, limits, bench.domain.choose(generator, "counterfactuals"))

    def job(self, x: Any) -> Job[Counterfactuals]:
        def start(allowance: Allowance) -> Asking[Counterfactuals]:
            instance = self.bench.domain.read(x)
            moves = self.generator.moves(self.bench.domain, instance, self.limits)
            rng = self.bench.streams(instance)("counterfactuals")
            return Question(moves, self.generator, self.to, self.settings).answer(allowance, rng)

        return Job(start, self.settings.budget, self.settings.timeout)


def _listed(units: Any) -> tuple[Hashable, ...]:
    """Several features or units, or one on its own."""
    if units is None:
        return ()
    return tuple(units) if isinstance(units, Iterable) and not isinstance(units, str) else (units,)

"""What the jobs of every method have in common."""

from dataclasses import dataclass
from typing import Any

from limpet.domain import Domain
from limpet.model.scheduler import Scheduler
from limpet.options import check_count, check_positive
from limpet.streams import Streams


@dataclass(frozen=True)
class Workbench:
    """A model joined to a domain: all that a job needs from its explainer."""

    scheduler: Scheduler
    domain: Domain
    random_state: int

    @property
    def threshold(self) -> float | None:
        return self.scheduler.model.reading.threshold

    def streams(self, instance: Any) -> Streams:
        return Streams(self.random_state, self.domain.fingerprint(instance))

    def limits(self, budget: int | None, timeout: float | None) -> tuple[int, float | None]:
        """The `budget` and `timeout` arguments of a method."""
        check_count("budget", budget)
        check_positive("timeout", timeout)
        return int(budget or self.domain.budget), timeout

"""The default search."""

from dataclasses import dataclass

from limpet.anchors.judge import Judge
from limpet.anchors.planned import planned_search
from limpet.anchors.probe import Probe
from limpet.anchors.search import Search
from limpet.anchors.stepwise import stepwise_search
from limpet.model.requests import Asking


@dataclass(frozen=True)
class GuidedSearch(Search):
    """Lets a simple model of the model say which rules are worth trying.

    Where calls are the cost, it plans whole rules and tries many at once. Where rows are, it
    moves one unit at a time.
    """

    def run(self, probe: Probe, judge: Judge) -> Asking[None]:
        return (stepwise_search if probe.space.dear else planned_search)(probe, judge)

"""What a search is."""

from limpet.anchors.judge import Judge
from limpet.anchors.probe import Probe
from limpet.model.requests import Asking
from limpet.values import Value


class Search(Value):
    """Proposes rules. It can be as wrong as it likes: only the judge certifies."""

    def run(self, probe: Probe, judge: Judge) -> Asking[None]:
        """Offer rules to `judge.accepts`, weightiest condition first, until it takes one or the
        ideas run out. No rule may exceed `judge.settings.max_conditions`."""
        raise NotImplementedError

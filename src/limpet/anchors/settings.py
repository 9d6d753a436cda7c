"""What the user asked of an anchor."""

from dataclasses import dataclass

from limpet.options import check_count, check_fraction
from limpet.values import Value


@dataclass(frozen=True)
class AnchorSettings(Value):
    precision: float
    confidence: float
    max_conditions: int | None
    threshold: float | None
    random_state: int
    budget: int
    timeout: float | None

    def __post_init__(self) -> None:
        check_fraction("precision", self.precision)
        check_fraction("confidence", self.confidence)
        check_count("max_conditions", self.max_conditions, least=0)

    @property
    def slack(self) -> float:
        """The share of draws that may fail."""
        return 1 - self.precision

"""The anchor that a user gets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.anchors.judge import Status
from limpet.anchors.search import Search
from limpet.anchors.settings import AnchorSettings
from limpet.errors import InputError
from limpet.model.targets import Target
from limpet.results import Result
from limpet.schema import Condition, Record, Rule, Schema, Settings
from limpet.values import Value


@dataclass(frozen=True)
class Step(Value):
    """The rule as far as `condition`. Before the last step, precision is a rough measure."""

    condition: Condition
    precision: float | None
    coverage: float
    draws: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Anchor(Result):
    """An if-then rule, and what was proved about it."""

    conditions: Rule
    """In the input's order; `steps` has them by weight."""
    prediction: Any
    """The model's own output that the rule is about."""
    status: Status
    precision: float | None
    """The share of `draws` that kept the prediction; None if there was no budget for any."""
    precision_low: float
    """The true precision is at least this, with the confidence asked for."""
    draws: int
    coverage: float
    data_agreed: int
    data_rows: int
    steps: tuple[Step, ...]
    distribution: str
    population: str
    target: Target
    generator: Settings
    search: Search | None
    settings: AnchorSettings
    schema: Schema
    instance: Record
    example_records: tuple[Record, ...]
    exception_records: tuple[Record, ...]
    reused: bool = False
    """Whether the rule was found for another input, and covers this one too."""

    def __post_init__(self) -> None:
        if {step.condition for step in self.steps} != set(self.conditions):
            raise InputError(
                "its conditions are not the ones that were tested. To test an edited rule, give "
                "the list of conditions to check()"
            )

    @property
    def certified(self) -> bool:
        return self.status == "certified"

    @property
    def data_precision(self) -> float | None:
        """The precision on `data_rows` real inputs that meet the rule; None without any."""
        return self.data_agreed / self.data_rows if self.data_rows else None

    @property
    def examples(self) -> Any:
        """A few draws that meet the rule and keep the prediction, in the type of the data."""
        return self.schema.inputs(self.example_records)

    @property
    def exceptions(self) -> Any:
        """A few draws that meet the rule and change the prediction."""
        return self.schema.inputs(self.exception_records)

    def applies(self, xs: Any) -> np.ndarray:
        """For each of `xs`, whether it meets the rule."""
        return self.schema.applies(self.conditions, xs)

    def to_sql(self) -> str:
        """A WHERE expression that selects the rows that `applies` does."""
        return self.schema.to_sql(self.conditions)

    def lines(self) -> list[str]:
        from limpet.anchors.wording import claim, rule_lines

        return [*rule_lines(self), *claim(self)]

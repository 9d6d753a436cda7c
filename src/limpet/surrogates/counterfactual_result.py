"""The counterfactuals that a user gets, and their wording."""

from dataclasses import dataclass
from typing import Any, Literal

from limpet.errors import InputError
from limpet.model.targets import Target
from limpet.results import Result
from limpet.rounding import show_number
from limpet.schema import Record, Schema, Settings
from limpet.values import Value

Status = Literal["found", "fewer_than_asked", "none_found", "out_of_budget"]


@dataclass(frozen=True)
class Change(Value):
    """What happens to one feature or unit."""

    feature: Any
    before: Any
    after: Any
    text: str


@dataclass(frozen=True)
class Counterfactual(Value):
    """One changed input, and what the model says of it."""

    record: Record
    changes: tuple[Change, ...]
    prediction: Any
    prediction_name: str


@dataclass(frozen=True)
class CounterfactualSettings(Value):
    n: int
    limited: bool
    """Whether `frozen`, `vary` or `ranges` was given."""
    threshold: float | None
    random_state: int
    budget: int
    timeout: float | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Counterfactuals(Result):
    """Small changes to one input that give another prediction, the best first."""

    found: tuple[Counterfactual, ...]
    status: Status
    """Only "found" has as many as were asked for."""
    prediction: Any
    """The model's output for the input itself."""
    prediction_name: str
    target: Target
    generator: Settings
    settings: CounterfactualSettings
    schema: Schema
    instance: Record

    def __post_init__(self) -> None:
        if (self.status == "found") != (len(self.found) == self.settings.n):
            raise InputError("its status does not match its examples")

    @property
    def examples(self) -> Any:
        """The changed inputs, in the type of the data."""
        return self.schema.inputs([one.record for one in self.found])

    @property
    def predictions(self) -> list[Any]:
        """The model's output for each example."""
        return [one.prediction for one in self.found]

    @property
    def changes(self) -> list[dict[Any, tuple[Any, Any]]]:
        """For each example, its changed features or units and their (before, after)."""
        return [{c.feature: (c.before, c.after) for c in one.changes} for one in self.found]

    def lines(self) -> list[str]:
        lines = [self.premise(), self.verdict()]
        for number, one in enumerate(self.found, start=1):
            changes = "; ".join(change.text for change in one.changes)
            lines.append(f"{number}. {changes}  (predicts {one.prediction_name})")
            if quoted := self.schema.quote(one.record):
                lines.append(f"   {quoted}")
        return lines

    def premise(self) -> str:
        """Where the input stands now."""
        threshold = self.settings.threshold
        decided = "" if threshold is None else f" (decision threshold {show_number(threshold)})"
        return f"For this {self.schema.noun} the model predicts {self.prediction_name}{decided}."

    def verdict(self) -> str:
        """What the search achieved, and what to do if it fell short."""
        count, settings = len(self.found), self.settings
        aim = f"so that the model {self.target.describe()}"
        if self.status == "found":
            return f"Found {count} way{'s' * (count > 1)} to change it {aim}:"
        some = f"only {count} of the {settings.n} ways asked for" if count else "no way"
        if self.status == "out_of_budget":
            limit = "budget" if settings.timeout is None else "budget or timeout"
            lead, advice = "OUT OF BUDGET", f"Raise the {limit}."
        else:
            lead = "FEWER THAN ASKED" if count else "NONE FOUND"
            advice = "Loosen frozen, vary or ranges." if settings.limited else "Others may exist."
            if not (count or settings.limited):
                advice = "One may exist that is too large or too unusual for the search."
        return f"{lead}: the search found {some} to change it {aim}. {advice}"

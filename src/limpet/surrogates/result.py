"""The surrogate that a user gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from limpet.errors import InputError
from limpet.results import Result
from limpet.schema import Record, Schema, Settings
from limpet.surrogates.evidence import ROUNDING, Fit, root_mean_square
from limpet.surrogates.linear import LinearFit
from limpet.surrogates.score import Score
from limpet.surrogates.statistics import StatisticsFit
from limpet.surrogates.terms import Transform, offsets_from, transformed
from limpet.values import Value, live


@dataclass(frozen=True)
class SurrogateSettings(Value):
    local_model: str
    radius: float | None
    transform: str | None
    """The name of the user's function."""
    max_features: int | None
    threshold: float | None
    random_state: int
    budget: int | None
    timeout: float | None


@dataclass(frozen=True)
class Fidelity(Value):
    """How well the local model stands in for the model, on neighbours that it was not fitted on."""

    r2: float
    """NaN if their scores did not vary."""
    rmse: float
    """NaN if there was no budget for any."""
    gap: float
    """The distance between the two at the instance, in the model's units."""
    draws: int

    @classmethod
    def of(cls, predicted: np.ndarray, scores: np.ndarray, gap: float) -> Self:
        if not len(scores):
            return cls(np.nan, np.nan, gap, 0)
        level = float(scores.sum()) / len(scores)
        rmse, spread = root_mean_square(predicted - scores), root_mean_square(scores - level)
        r2 = 1 - (rmse / spread) ** 2 if spread > ROUNDING * abs(level) else np.nan
        return cls(r2, rmse, gap, len(scores))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Surrogate(Result):
    """A small model that imitates the user's model near one instance."""

    score: Score
    """Which number is explained."""
    prediction: float
    """The model's own value of that number for the instance."""
    local_value: float
    """The local model's."""
    decision: Any
    """What the model decides for the instance, whichever label is explained."""
    names: tuple[Any, ...]
    """One for each term: a column, a word, a segment, a pixel."""
    values: tuple[float, ...]
    """The instance's own terms."""
    binary: tuple[bool, ...]
    """Which terms are 1 or 0: the instance's category, word or segment is there, or it is not."""
    fit: Fit
    fidelity: Fidelity
    converged: bool
    draws: int
    """The neighbours that the local model was fitted on."""
    distribution: str
    generator: Settings
    settings: SurrogateSettings
    schema: Schema
    instance: Record
    favourable_records: tuple[Record, ...]
    favourable_scores: tuple[float, ...]
    unfavourable_records: tuple[Record, ...]
    unfavourable_scores: tuple[float, ...]
    transform: Transform | None = live()

    def __post_init__(self) -> None:
        if len({*map(len, (self.names, self.values, self.binary, self.fit.weights))}) > 1:
            raise InputError("its weights do not match its terms")

    @property
    def label(self) -> Any:
        """The class that is explained, as the model has it; None for a number or a target."""
        return self.score.label

    @property
    def weights(self) -> pd.Series:
        """The effect of one local standard deviation of a number, or of having the instance's
        category, word or segment. Positive supports `label`. For a tree, importances."""
        return self._series(self.fit.weights, "weight")

    @property
    def slopes(self) -> pd.Series:
        """The effect of one original unit (for a date, a day). NaN if the fit is not linear."""
        return self._series(self.fit.slopes if isinstance(self.fit, LinearFit) else None, "slope")

    @property
    def standard_errors(self) -> pd.Series:
        """Of the weights. Large where the neighbours cannot tell terms apart."""
        errors = self.fit.errors if isinstance(self.fit, LinearFit) else None
        return self._series(errors, "standard_error")

    @property
    def intercept(self) -> float:
        """`local_value` is this plus `slopes` times `values`. NaN if the fit is not linear."""
        return self.local_value - float(self.slopes.to_numpy() @ np.array(self.values))

    @property
    def statistics(self) -> pd.DataFrame:
        """The scores where only one term changes, from `local_model="statistics"`."""
        fit = self.fit
        if not isinstance(fit, StatisticsFit):
            raise InputError('This surrogate has no statistics. Use local_model="statistics".')
        columns = {"mean": fit.means, "median": fit.medians, "deviation": fit.deviations}
        return pd.DataFrame({**columns, "count": fit.counts}, index=self.weights.index)

    @property
    def rules(self) -> list[str]:
        """The rules of `local_model="tree"`, starting with the one that the instance meets."""
        from limpet.surrogates.wording import rules

        return rules(self)

    @property
    def favourable(self) -> Any:
        """The five neighbours that score highest, in the type of the data."""
        return self.schema.inputs(self.favourable_records)

    @property
    def unfavourable(self) -> Any:
        """The five that score lowest."""
        return self.schema.inputs(self.unfavourable_records)

    def predict(self, xs: Any) -> np.ndarray:
        """The local model's score for each of `xs`. A missing number counts as the instance's."""
        if self.transform is not None:
            terms = transformed(self.transform, xs, self.names)[1]
        elif self.settings.transform is None:
            terms = self.schema.terms(self.instance, xs)
        else:
            raise InputError(
                f"This surrogate's terms came from the function {self.settings.transform}, which "
                "a saved result cannot hold. Give it back first: "
                "dataclasses.replace(surrogate, transform=function)."
            )
        return self.fit.predict(offsets_from(np.array(self.values), terms))

    def caption(self, term: int) -> str:
        """A term, by its position, as a reader should see it: "age = 31"."""
        if self.settings.transform is None:
            return self.schema.caption(self.instance, term, self.names[term])
        return f"{self.names[term]} = {self.values[term]:.4g}"

    def lines(self) -> list[str]:
        from limpet.surrogates.wording import lines

        return lines(self)

    def _series(self, values: Sequence[float] | None, name: str) -> pd.Series:
        data = np.nan if values is None else values
        return pd.Series(data, pd.Index(self.names, dtype=object), float, name)

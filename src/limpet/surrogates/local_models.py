"""The `local_model` argument: one of limpet's by name, or the user's own regressor."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.errors import InputError
from limpet.surrogates.evidence import Evidence, Fit, LocalModel, floats
from limpet.surrogates.linear import Linear, LinearFit
from limpet.surrogates.statistics import Statistics
from limpet.surrogates.tree import Tree
from limpet.values import live

BUILT_IN = {model.name: model for model in (Linear(), Tree(), Statistics())}


def choose_local_model(local_model: Any) -> LocalModel:
    if isinstance(local_model, str) and local_model in BUILT_IN:
        return BUILT_IN[local_model]
    usable = hasattr(local_model, "fit") and hasattr(local_model, "predict")
    if usable and not isinstance(local_model, type):
        return Regressor(local_model)
    raise InputError(
        f"local_model cannot be {local_model!r}. Choose one of {', '.join(map(repr, BUILT_IN))}, "
        "or give a regressor with fit and predict, such as sklearn.linear_model.Lasso(0.01)."
    )


@dataclass(frozen=True)
class RegressorFit(Fit):
    """The user's regressor where it is not linear. Only its weights can be saved."""

    regressor: Any = live()
    centre: Any = live()
    ruler: Any = live()

    def predict(self, offsets: np.ndarray) -> np.ndarray:
        if self.regressor is None:
            raise InputError(
                "This surrogate's local model was your own regressor, which a saved result cannot "
                'hold. Explain again to predict with it, or use local_model="linear" or "tree".'
            )
        return np.ravel(self.regressor.predict((offsets - self.centre) / self.ruler))


class Regressor(LocalModel):
    """A copy of the user's regressor is fitted on standardised terms."""

    def __init__(self, regressor: Any) -> None:
        self.regressor, self.name = regressor, type(regressor).__name__

    def fit(self, evidence: Evidence) -> Fit:
        if len(evidence) < 3 or not evidence.variation:
            return Linear().fit(evidence)
        ruler = np.where(evidence.spread, evidence.spread, np.inf)
        regressor = deepcopy(self.regressor)
        regressor.fit((evidence.offsets - evidence.centre) / ruler, evidence.scores)
        if hasattr(regressor, "feature_importances_"):
            weights = np.ravel(regressor.feature_importances_).astype(float)
            return RegressorFit(floats(weights), regressor, evidence.centre, ruler)
        if np.size(getattr(regressor, "coef_", ())) != len(ruler):
            raise InputError(
                f"A fitted {self.name} has neither coef_ nor feature_importances_ with one number "
                "for each term, so it gives no weights. Use a regressor that has one of them."
            )
        slopes = np.ravel(regressor.coef_) / ruler
        fit = RegressorFit(floats(slopes * evidence.sizes), regressor, evidence.centre, ruler)
        value = float(fit.predict(np.zeros((1, len(slopes))))[0])
        line = LinearFit(fit.weights, floats(slopes), (np.nan,) * len(slopes), value)
        misses = line.predict(evidence.offsets) - fit.predict(evidence.offsets)
        return line if np.abs(misses).max() <= 1e-6 * evidence.variation else fit

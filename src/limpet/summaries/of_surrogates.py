"""SP-LIME: the surrogates that between them show the most important features."""

from typing import Any

import numpy as np

from limpet.batches.run import Run
from limpet.summaries.pick import coverage_curve, pick
from limpet.summaries.wording import SHOWN_TERMS
from limpet.surrogates.result import Surrogate


def pick_surrogates(run: Run, k: int) -> dict[str, Any]:
    """The fields of a `Summary`. A feature's importance is the root of its summed weights."""
    found = {row: each for row, each in sorted(run.results.items()) if isinstance(each, Surrogate)}
    shown = list(map(_shown, found.values()))
    places: dict[Any, int] = {}
    covers = [np.array([places.setdefault(f, len(places)) for f in each], int) for each in shown]
    importance = np.zeros(len(places))
    for features, each in zip(covers, shown):
        importance[features] += list(each.values())
    importance = np.sqrt(importance)
    picked = pick(covers, [importance[features] for features in covers], k)
    positions = tuple(list(found)[place] for place in picked)
    return {
        "surrogates": tuple(found[row] for row in positions),
        "positions": positions,
        "coverage_curve": coverage_curve([covers[place] for place in picked], importance),
    }


def _shown(surrogate: Surrogate) -> dict[Any, float]:
    """The size of its heaviest weights. A feature that explains another class, or pulls the other
    way, shows something new; so does another category or word."""
    weights = np.nan_to_num(surrogate.fit.weights)

    def feature(term: int) -> Any:
        name = surrogate.caption(term) if surrogate.binary[term] else surrogate.names[term]
        return name, surrogate.label, bool(weights[term] > 0)

    heaviest = np.argsort(-abs(weights), kind="stable")[:SHOWN_TERMS].tolist()
    return {feature(term): float(abs(weights[term])) for term in heaviest if weights[term]}

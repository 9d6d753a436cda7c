"""A surrogate in plain words."""

import math

import numpy as np

from limpet.errors import InputError
from limpet.rounding import show_number
from limpet.surrogates.linear import LinearFit
from limpet.surrogates.result import Surrogate
from limpet.surrogates.statistics import StatisticsFit
from limpet.surrogates.tree import Path, TreeFit

MOST_SHOWN = 10
NEGLIGIBLE = 1e-6
"""The share of the largest weight below which a weight is only rounding error."""


def lines(surrogate: Surrogate) -> list[str]:
    tree = rules(surrogate) if isinstance(surrogate.fit, TreeFit) else []
    return [heading(surrogate), *table(surrogate), *tree, legend(surrogate), *claim(surrogate)]


def heading(surrogate: Surrogate) -> str:
    score, threshold = surrogate.score, surrogate.settings.threshold
    text = f"What moves {score.description}, which is {figure(surrogate.prediction)} here"
    asides = [] if score.decision is None else [f"the model predicts {score.decision}"]
    asides += [] if threshold is None else [f"threshold {show_number(threshold)}"]
    return f"{text} ({', '.join(asides)}):" if asides else f"{text}:"


def ranked(surrogate: Surrogate) -> list[int]:
    """The terms that have any weight, the weightiest first."""
    sizes = np.abs(surrogate.fit.weights)
    order = np.argsort(-sizes, kind="stable")
    return [int(term) for term in order[sizes[order] > NEGLIGIBLE * sizes.max()]]


def table(surrogate: Surrogate) -> list[str]:
    terms = ranked(surrogate)
    rows = [_cells(surrogate, term) for term in terms[:MOST_SHOWN]]
    widths = [max(map(len, column)) for column in zip(*rows)]
    shown = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if len(terms) > MOST_SHOWN:
        shown.append(f"  and {len(terms) - MOST_SHOWN:,} smaller weights")
    return shown or ["  every weight is 0"]


def _cells(surrogate: Surrogate, term: int) -> list[str]:
    fit, caption = surrogate.fit, surrogate.caption(term)
    caption = caption if len(caption) <= 60 else f"{caption[:59]}…"
    if not isinstance(fit, LinearFit):
        return [caption, figure(fit.weights[term])]
    doubt = fit.errors[term] if fit.errors[term] > NEGLIGIBLE * abs(fit.weights[term]) else 0
    error = f"± {figure(doubt, 2)}" if math.isfinite(fit.errors[term]) else ""
    unit = "unit" if surrogate.settings.transform else surrogate.schema.term_unit(term)
    slope = "" if surrogate.binary[term] else f"{figure(fit.slopes[term], sign='+')} per {unit}"
    cells = [caption, figure(fit.weights[term], sign="+"), error, slope]
    if isinstance(fit, StatisticsFit):
        cells += [f"mean {figure(fit.means[term])}", f"median {figure(fit.medians[term])}"]
        cells += [f"deviation {figure(fit.deviations[term])}"]
    return cells


def legend(surrogate: Surrogate) -> str:
    if not isinstance(surrogate.fit, LinearFit):
        return "A weight is the local model's measure of importance."
    effects = {False: "one local standard deviation", True: "having the value shown"}
    kinds = ", or of ".join(effects[binary] for binary in sorted(set(surrogate.binary)))
    alone = ", with nothing else changed" * isinstance(surrogate.fit, StatisticsFit)
    return f"A weight is the effect of {kinds}{alone}."


def claim(surrogate: Surrogate) -> list[str]:
    fidelity, fit = surrogate.fidelity, surrogate.fit
    values = f"value {figure(surrogate.local_value)}, model value {figure(surrogate.prediction)}"
    start = f"Intercept {figure(surrogate.intercept)}, local" if hasattr(fit, "slopes") else "Local"
    gap = "equal by design" if isinstance(fit, StatisticsFit) else f"gap {figure(fidelity.gap, 2)}"
    r2 = "" if math.isnan(fidelity.r2) else f"R² {fidelity.r2:.2f}, "
    tested = f"on {fidelity.draws:,} others, {r2}RMSE {figure(fidelity.rmse, 2)}"
    return [
        f"{start} {values} ({gap}).",
        f"Fitted ({surrogate.settings.local_model}) on {surrogate.draws:,} "
        f"{surrogate.distribution}; {tested if fidelity.draws else 'none left to test it on'}.",
    ]


def rules(surrogate: Surrogate) -> list[str]:
    fit = surrogate.fit
    if not isinstance(fit, TreeFit):
        raise InputError('This surrogate has no rules. Use local_model="tree".')
    here, written = np.zeros((1, len(fit.origin))), []
    for path, leaf in fit.root.leaves({}):
        own = bool(fit.follows(path, here)[0])
        share = f"{leaf.share:.0%} of neighbours" + f", and this {surrogate.schema.noun}" * own
        premise = f"IF {_premise(surrogate, path)} THEN" if path else "ALWAYS"
        written.append((not own, -leaf.value, f"{premise} {figure(leaf.value)} ({share})"))
    return [text for *_, text in sorted(written)]


def _premise(surrogate: Surrogate, path: Path) -> str:
    return " AND ".join(condition(surrogate, term, *span) for term, span in path.items())


def condition(surrogate: Surrogate, term: int, low: float, high: float) -> str:
    """low < term ≤ high."""
    name, own_terms = surrogate.names[term], surrogate.settings.transform is None
    if surrogate.binary[term] and own_terms:
        return surrogate.caption(term) if high == math.inf else f"NOT ({surrogate.caption(term)})"

    def show(value: float) -> str:
        return surrogate.schema.show_term(term, value) if own_terms else show_number(value)

    if high == math.inf:
        return f"{name} > {show(low)}"
    return f"{name} ≤ {show(high)}" if low == -math.inf else f"{show(low)} < {name} ≤ {show(high)}"


def figure(value: float, digits: int = 3, sign: str = "") -> str:
    """A measured number, to a few digits.

    >>> figure(0.83123), figure(212_400.4), figure(0.05, sign="+")
    ('0.831', '212,400', '+0.05')
    """
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:{sign},.0f}"
    return f"{value + 0.0:{sign}.{digits}g}"

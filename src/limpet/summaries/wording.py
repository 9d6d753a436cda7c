"""A summary in plain words."""

from typing import TYPE_CHECKING

import numpy as np

from limpet.anchors.wording import outcome, percent, rule_text

if TYPE_CHECKING:
    from limpet.summaries.result import Summary

SHOWN_TERMS = 5


def lines(summary: "Summary") -> list[str]:
    body = _rules(summary) if summary.method == "anchor" else _surrogates(summary)
    return [headline(summary), *body, *remarks(summary)]


def headline(summary: "Summary") -> str:
    count, covered = len(summary.picked), percent(summary.coverage)
    if summary.method == "surrogate":
        return (
            f"{_counted(count, 'surrogate')} of {summary.candidates:,} "
            f"show{'s' * (count == 1)} {covered} of the importance of all their features."
        )
    if not count:
        return (
            "NO RULES: none was certified and also held on these inputs. Ask for less precision, "
            "or raise the budget."
        )
    inputs = _counted(summary.inputs, summary.anchors[0].schema.noun)
    return (
        f"{_counted(count, 'rule')} cover{'s' * (count == 1)} {covered} of {inputs}, and "
        f"agree{'s' * (count == 1)} with the model on {percent(summary.precision or 0)} of those."
    )


def remarks(summary: "Summary") -> list[str]:
    """What was proved, and where the rules meet."""
    found, fewer = [], 0 < len(summary.picked) < summary.k
    if summary.anchors:
        first = summary.anchors[0]
        asked, confidence = (
            f"{100 * share:.10g}%"
            for share in (first.settings.precision, first.settings.confidence)
        )
        noun = first.schema.noun
        found.append(
            f"Certified together: each rule holds on at least {asked} of the {first.distribution} "
            f"that meet it ({confidence} confidence for all at once)."
        )
        if summary.overlap:
            found.append(f"More than one rule covers {percent(summary.overlap)} of the {noun}s.")
        found += [
            f"CONFLICT: rules {c.first + 1} and {c.second + 1} disagree on "
            f"{_counted(c.count, noun)}."
            for c in summary.conflicts_seen
        ]
        found += [summary.advice()] * bool(summary.conflicts_seen)
    kind = "certified rule" if summary.anchors else "surrogate"
    return found + [f"Fewer than the {summary.k} asked for: no other {kind} adds anything."] * fewer


def _rules(summary: "Summary") -> list[str]:
    found = []
    for place, (anchor, total) in enumerate(zip(summary.anchors, summary.coverage_curve)):
        number, alone = f"{place + 1}. ", percent(summary.overlaps[place][place])
        found += [
            f"{number}IF {rule_text(anchor, summary.positions[place])}",
            f"{' ' * len(number)}THEN {outcome(anchor)} (covers {alone}; {percent(total)} so far)",
        ]
    return found


def _surrogates(summary: "Summary") -> list[str]:
    found = []
    for place, (surrogate, position) in enumerate(zip(summary.surrogates, summary.positions)):
        weights = np.nan_to_num(surrogate.fit.weights)
        heaviest = np.argsort(-abs(weights), kind="stable")[:SHOWN_TERMS].tolist()
        terms = ", ".join(f"{surrogate.caption(t)} ({weights[t]:+.3g})" for t in heaviest)
        label = "" if surrogate.label is None else f", {surrogate.score.description}"
        found.append(f"{place + 1}. Input {position}{label}: {terms}")
    return found


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

"""An anchor in plain words."""

import math
from typing import TYPE_CHECKING

from limpet.anchors.certificate import Tally, Test
from limpet.rounding import show_number
from limpet.schema import Rule

if TYPE_CHECKING:
    from limpet.anchors.result import Anchor

TINY_COVERAGE = 0.003


def percent(share: float) -> str:
    """A share that never rounds to all or nothing unless it is.

    >>> percent(0.41), percent(0.9864), percent(0.99996), percent(0.00004)
    ('41%', '98.6%', '99.9%', 'under 0.1%')
    """
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{(min(round(share * 100, 1), 99.9) if share < 1 else 100):g}%"


def outcome(anchor: "Anchor") -> str:
    """What the rule concludes: "the model predicts ..."."""
    threshold = anchor.settings.threshold
    decided = "" if threshold is None else f" (decision threshold {show_number(threshold)})"
    return f"the model {anchor.target.describe()}{decided}"


def listed(anchor: "Anchor") -> Rule:
    """The conditions by weight, unless their order is part of the rule."""
    by_weight = tuple(step.condition for step in anchor.steps)
    return anchor.conditions if anchor.schema.ordered else by_weight


def clauses(anchor: "Anchor", owner: int | None = None) -> list[str]:
    """The conditions, for one line. A summary gives the position of the anchor's own input."""
    schema = anchor.schema
    texts = [
        schema.describe(condition) if owner is None else schema.describe_among(condition, owner)
        for condition in listed(anchor)
    ]
    return [f"({text})" if " or " in text and len(texts) > 1 else text for text in texts]


def rule_text(anchor: "Anchor", owner: int | None = None) -> str:
    return " AND ".join(clauses(anchor, owner)) or "always"


def rule_lines(anchor: "Anchor") -> list[str]:
    conditions = [anchor.schema.describe(condition) for condition in listed(anchor)]
    if not conditions:
        lead = "No condition is needed" if anchor.certified else "With no condition"
        rate = "" if anchor.precision is None else f" (base rate {percent(anchor.precision)})"
        return [f"{lead}: {outcome(anchor)}{rate}"]
    joined = [f"{'AND ' if index else 'IF  '} {text}" for index, text in enumerate(conditions)]
    return [*joined, f"THEN {outcome(anchor)}"]


def claim(anchor: "Anchor") -> list[str]:
    """What was proved, how far the rule reaches, and what to do about either."""
    lines = [_verdict(anchor), _reach(anchor)]
    real = Tally(anchor.data_agreed, anchor.data_rows - anchor.data_agreed)
    test = Test(anchor.settings.precision, 1 - anchor.settings.confidence)
    if anchor.certified and test.refutes(real):
        lines.append(
            f"WARNING: on real {anchor.schema.noun}s the rule is less precise than that. The "
            f"certificate is only about {anchor.distribution}."
        )
    if anchor.reused:
        lines.append(f"Reused: the rule was found for another {anchor.schema.noun}.")
    if anchor.certified and anchor.coverage < TINY_COVERAGE and anchor.population == "the data":
        lines.append(
            f"The rule covers almost nothing, so this {anchor.schema.noun} is unusual or near a "
            "decision boundary. surrogate() may tell you more."
        )
        if anchor.target.band():
            lines.append("A wider range, such as target=limpet.targets.Within(...), covers more.")
    return lines


def _verdict(anchor: "Anchor") -> str:
    settings = anchor.settings
    asked, confidence = (f"{100 * v:.10g}%" for v in (settings.precision, settings.confidence))
    draws = f"{anchor.distribution} that meet the rule"
    measured = "nothing was measured"
    if anchor.precision is not None:
        measured = f"measured {percent(anchor.precision)}"
    basis = f"({confidence} confidence; {measured})"
    if anchor.status == "certified":
        return f"Certified: holds on at least {asked} of {draws} {basis}."
    if anchor.status == "refuted":
        return f"REFUTED: holds on less than {asked} of {draws} {basis}."
    if anchor.precision is not None:
        measured += f" on {anchor.draws:,} {draws}"
    if anchor.status == "out_of_budget":
        limit = "budget" if settings.timeout is None else "budget or timeout"
        return (
            f"NOT CERTIFIED: the {limit} ran out before {asked} precision was proved; {measured}. "
            f"Raise the {limit}, or ask for less precision."
        )
    if (anchor.precision or 0) >= settings.precision:
        return f"NOT CERTIFIED: {asked} precision could not be proved; {measured}."
    capped = len(anchor.conditions) >= (settings.max_conditions or math.inf)
    advice = "raise max_conditions" if capped else "try surrogate()"
    return (
        f"NOT CERTIFIED: {asked} precision was not reached; {measured}. "
        f"Ask for less precision, or {advice}."
    )


def _reach(anchor: "Anchor") -> str:
    covers = f"Covers {percent(anchor.coverage)} of {anchor.population}"
    if not anchor.data_rows:
        return f"{covers}."
    real = f"{anchor.data_agreed} of {anchor.data_rows} such real {anchor.schema.noun}s"
    return f"{covers}, and held on {real}."

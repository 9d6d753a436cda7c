"""Anchors on adult and recidivism, with default settings."""

import pandas as pd

from benchmarks.report import Goal, ratio, ratios
from benchmarks.rule_audit import audit_rules
from benchmarks.rule_contenders import alibi, anchor_exp, contender, limpet_anchors

TASKS = [f"{data}-{model}" for data in ("adult", "rcdv") for model in ("lr", "gbt", "nn")]
ROWS = 30
CONTENDERS = {
    "alibi": contender(alibi),
    "anchor-exp": contender(anchor_exp),
    "limpet": contender(limpet_anchors),
}
audit = audit_rules


def _false_share(table: pd.DataFrame) -> float:
    limpet = table.loc["limpet"]
    return (limpet["False"] * limpet["Claimed"]).sum() / limpet["Claimed"].sum()


HONESTY = [
    Goal("Share certified", lambda t: t.loc["limpet", "Claimed"].mean(), "≥", 0.99),
    Goal("Share of certificates false", _false_share, "≤", 0.05),
    Goal("Real precision", lambda t: t.loc["limpet", "Real precision"].mean(), "≥", 0.95),
]
GOALS = [
    Goal("Speed over alibi's", lambda t: ratio(t, "ms", "alibi", "limpet"), "≥", 6),
    Goal("Coverage over alibi's", lambda t: ratio(t, "Coverage", "limpet", "alibi"), "≥", 2),
    Goal(
        "Coverage over alibi's, worst task",
        lambda t: ratios(t, "Coverage", "limpet", "alibi").min(),
        "≥",
        1,
    ),
    Goal("Conditions", lambda t: t.loc["limpet", "Conditions"].mean(), "≤", 6),
    *HONESTY,
]

"""Anchors with the KDE generator, judged on unseen real rows."""

from collections.abc import Callable
from functools import partial

from benchmarks.report import Goal, ratio
from benchmarks.rule_audit import audit_rules
from benchmarks.rule_contenders import alibi, contender, limpet_anchors
from benchmarks.tasks import Task


def limpet_kde(task: Task, model: Callable) -> tuple[Callable, Callable]:
    import limpet

    return limpet_anchors(task, model, generator=limpet.generators.KDE())


TASKS = ["adult-gbt", "rcdv-gbt", "cancer-nn"]
ROWS = 30
CONTENDERS = {"alibi": contender(alibi), "limpet": contender(limpet_kde)}
audit = partial(audit_rules, resampled=False)
GOALS = [
    Goal("Share certified", lambda t: t.loc["limpet", "Claimed"].mean(), "≥", 0.95),
    Goal("Conditions over alibi's", lambda t: ratio(t, "Conditions", "limpet", "alibi"), "≤", 1),
    Goal("Coverage over alibi's", lambda t: ratio(t, "Coverage", "limpet", "alibi"), "≥", 1.3),
    Goal(
        "Real precision, worst task",
        lambda t: t.loc["limpet", "Real precision"].min(skipna=False),
        "≥",
        0.95,
    ),
]

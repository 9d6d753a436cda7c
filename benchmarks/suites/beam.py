"""Beam search at the Anchors paper's settings."""

from collections.abc import Callable

from benchmarks.report import Goal, ratio
from benchmarks.rule_audit import audit_rules
from benchmarks.rule_contenders import alibi, contender, limpet_anchors
from benchmarks.suites.anchors import HONESTY
from benchmarks.tasks import Task


def limpet_beam(task: Task, model: Callable) -> tuple[Callable, Callable]:
    import limpet

    return limpet_anchors(task, model, search=limpet.BeamSearch())


TASKS = ["adult-gbt"]
ROWS = 5
CONTENDERS = {
    "alibi": contender(alibi, beam_size=10, delta=0.05, tau=0.1),
    "limpet": contender(limpet_beam),
}
audit = audit_rules
GOALS = [Goal("Speed over alibi's", lambda t: ratio(t, "ms", "alibi", "limpet"), "≥", 5), *HONESTY]

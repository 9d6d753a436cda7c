"""The rules that cover the most inputs. Picking favours wide rules, and so false ones: each
picked rule is certified again, and those tests together spend at most δ."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.anchors.result import Anchor
from limpet.batches.reuse import draws_run_out
from limpet.batches.run import Run
from limpet.batches.tasks import Recertify
from limpet.summaries.pick import coverage_curve, pick
from limpet.summaries.result import Conflict, in_conflict, rivals

MOST_TESTS = 20
"""For each rule asked for."""


@dataclass(eq=False)
class _Candidate:
    owner: int
    anchor: Anchor
    rows: np.ndarray
    """The inputs that it covers."""
    worth: np.ndarray
    """For each, 1 if the model agrees and -1 if not."""
    retested: bool = False


def pick_anchors(run: Run, k: int) -> dict[str, Any]:
    """The fields of a `Summary`, from the anchors that the run has found."""
    predictions = run.predictions()
    distinct: dict[Any, _Candidate] = {}
    for owner, anchor in sorted(run.results.items()):
        if anchor.certified:
            rows = run.crowd.covered(anchor, predictions.rows).astype(np.int32)
            worth = np.where(predictions.agree(anchor, run.method.target, rows), 1, -1)
            claim = (anchor.conditions, repr(anchor.target), hash(rows.tobytes()))
            distinct.setdefault(claim, _Candidate(owner, anchor, rows, worth.astype(np.int8)))
    return _figures(_certified_pick(run, list(distinct.values()), k), len(run.crowd))


def _certified_pick(run: Run, candidates: list[_Candidate], k: int) -> list[_Candidate]:
    """Pick, test the new picks, and pick again without those that fail."""
    tests = 0
    while True:
        if tests >= MOST_TESTS * k:
            candidates = [each for each in candidates if each.retested]
        places = pick([c.rows for c in candidates], [c.worth for c in candidates], k)
        picked = [candidates[place] for place in places]
        untested = {each.owner: each for each in picked if not each.retested}
        if not untested:
            return picked
        tasks = []
        for owner, each in untested.items():
            tests += 1
            delta = _delta(run, owner, tests, k)
            tasks.append(Recertify(owner, run.crowd[owner], each.anchor.conditions, delta, owner))
        verdict: Any
        for task, verdict in run.perform(tasks):
            each = untested[task.row]
            if verdict.certified and verdict.target == each.anchor.target:
                each.anchor, each.retested = verdict, True
            else:
                candidates.remove(each)


def _delta(run: Run, owner: int, test: int, k: int) -> float:
    """The first k tests share half of δ, and all later ones the other half."""
    delta = 1 - run.method.settings.confidence
    if draws_run_out(run, owner):
        return float(delta / len(run.results))
    return float(delta / 2 * (1 / k if test <= k else k / (test * (test - 1))))


def _figures(picked: list[_Candidate], inputs: int) -> dict[str, Any]:
    anchors = tuple(each.anchor for each in picked)
    worth = np.zeros((inputs, len(picked)), dtype=np.int8)
    for place, each in enumerate(picked):
        worth[each.rows, place] = each.worth
    applies = worth != 0
    together = applies.T.astype(float) @ applies
    covered, precision = np.flatnonzero(applies.any(axis=1)), None
    if len(covered):
        first_is_right = worth[covered, applies[covered].argmax(axis=1)] > 0
        precision = float(np.mean(first_is_right & ~in_conflict(anchors, applies[covered])))
    return {
        "anchors": anchors,
        "positions": tuple(each.owner for each in picked),
        "coverage_curve": coverage_curve([each.rows for each in picked], np.ones(inputs)),
        "precision": precision,
        "overlap": float(np.mean(applies.sum(axis=1) > 1)),
        "overlaps": tuple(map(tuple, (together / inputs).tolist())),
        "conflicts_seen": tuple(
            Conflict(*pair, int(together[pair])) for pair in rivals(anchors) if together[pair]
        ),
    }

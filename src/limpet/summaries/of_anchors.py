"""The rules that cover the most inputs. Picking favours wide rules, and so false ones: each
picked rule is certified again, and those tests together spend at most δ."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.anchors.certificate import Tally, Test
from limpet.anchors.result import Anchor
from limpet.batches.reuse import draws_run_out
from limpet.batches.run import Run
from limpet.batches.tasks import Recertify
from limpet.summaries.pick import coverage_curve, pick
from limpet.summaries.result import Conflict, in_conflict, rivals

MOST_TESTS = 20
"""For each rule asked for."""
PENALTIES = 7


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
    predictions, settings = run.predictions(), run.method.settings
    test = Test(settings.precision, 1 - settings.confidence)
    distinct: dict[Any, _Candidate] = {}
    for owner, anchor in sorted(run.results.items()):
        if anchor.certified:
            rows = run.crowd.covered(anchor, predictions.rows).astype(np.int32)
            worth = np.where(predictions.agree(anchor, run.method.target, rows), 1, -1)
            if test.refutes(Tally(int((worth > 0).sum()), int((worth < 0).sum()))):
                continue  # it holds on its draws, but a summary speaks of these inputs
            claim = (anchor.conditions, repr(anchor.target), hash(rows.tobytes()))
            distinct.setdefault(claim, _Candidate(owner, anchor, rows, worth.astype(np.int8)))
    return _figures(_certified_pick(run, list(distinct.values()), k), len(run.crowd))


def _certified_pick(run: Run, candidates: list[_Candidate], k: int) -> list[_Candidate]:
    """Pick, test the new picks, and pick again without those that fail."""
    tests = 0
    while True:
        if tests >= MOST_TESTS * k:
            candidates = [each for each in candidates if each.retested]
        picked = _careful_pick(run, candidates, k)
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


def _careful_pick(run: Run, candidates: list[_Candidate], k: int) -> list[_Candidate]:
    """Rules overlap where they are right and err at their own edges, so together they are less
    precise than each is. An error counts for more, until the pick is precise enough as a whole."""
    settings, covers = run.method.settings, [each.rows for each in candidates]
    test = Test(settings.precision, 1 - settings.confidence)
    for penalty in np.geomspace(1, max(1, settings.precision / settings.slack), PENALTIES):
        worth = [
            np.where(each.worth > 0, np.float32(1), -np.float32(penalty)) for each in candidates
        ]
        picked = [candidates[place] for place in pick(covers, worth, k)]
        tally = _tally(picked, _worth(picked, len(run.crowd)))
        if not tally.failed or test.certifies(tally):
            break
    return picked


def _delta(run: Run, owner: int, test: int, k: int) -> float:
    """The first k tests share half of δ, and all later ones the other half."""
    delta = 1 - run.method.settings.confidence
    if draws_run_out(run, owner):
        return float(delta / len(run.results))
    return float(delta / 2 * (1 / k if test <= k else k / (test * (test - 1))))


def _worth(picked: list[_Candidate], inputs: int) -> np.ndarray:
    """(inputs, rules), 0 where a rule does not apply."""
    worth = np.zeros((inputs, len(picked)), dtype=np.int8)
    for place, each in enumerate(picked):
        worth[each.rows, place] = each.worth
    return worth


def _tally(picked: list[_Candidate], worth: np.ndarray) -> Tally:
    """How `Summary.predict` does where a rule applies. To abstain there counts as failing."""
    worth = worth[worth.any(axis=1)]
    if not len(worth):
        return Tally()
    first_is_right = worth[np.arange(len(worth)), (worth != 0).argmax(axis=1)] > 0
    right = first_is_right & ~in_conflict(tuple(each.anchor for each in picked), worth != 0)
    return Tally(int(right.sum()), int((~right).sum()))


def _figures(picked: list[_Candidate], inputs: int) -> dict[str, Any]:
    anchors, worth = tuple(each.anchor for each in picked), _worth(picked, inputs)
    applies = worth != 0
    together = applies.T.astype(float) @ applies
    return {
        "anchors": anchors,
        "positions": tuple(each.owner for each in picked),
        "coverage_curve": coverage_curve([each.rows for each in picked], np.ones(inputs)),
        "precision": _tally(picked, worth).precision,
        "overlap": float(np.mean(applies.sum(axis=1) > 1)),
        "overlaps": tuple(map(tuple, (together / inputs).tolist())),
        "conflicts_seen": tuple(
            Conflict(*pair, int(together[pair])) for pair in rivals(anchors) if together[pair]
        ),
    }

"""Anchors for many inputs, where one rule serves all the inputs that it covers.

A falsely certified rule tends to be wide, so it would be shared the most. Each rule is therefore
certified again before it is shared, and those tests together spend at most δ.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from limpet.anchors.result import Anchor
from limpet.batches.result import Batch
from limpet.batches.run import Run, Running, running
from limpet.batches.tasks import Recertify, source_of
from limpet.methods.anchor import AnchorMethod
from limpet.model.outputs import plain
from limpet.results import Cost

LARGEST_WAVE = 256
OWN_PREDICTION = Cost(rows=1, calls=1)
"""All that an input costs if it takes a rule as it is."""


def explain_with_reuse(method: AnchorMethod, xs: Any, how: Running) -> Batch[Anchor]:
    with running(method, xs, how, "reuse") as run:
        _Sharing(run).explain_all()
    return run.batch()


def draws_run_out(run: Run, row: int) -> bool:
    """Whether every certificate reads the same stock of held-out rows. Then the outcome of one
    test says something of the next, and δ is divided among all the rules that could be tested."""
    space: Any = source_of(run.method, run.method.bench.domain.read(run.crowd[row]))
    return bool(space.observed)


@dataclass
class _Offer:
    """A certified rule, and the rows that could take it."""

    owner: int
    anchor: Anchor
    takers: np.ndarray


class _Sharing:
    def __init__(self, run: Run) -> None:
        self.run, self.crowd, self.target = run, run.crowd, run.method.target
        self.local = not (run.method.generator.anywhere and run.crowd.adopts)
        """Whether a certificate holds only around the input that it was made for."""
        self.predictions = run.predictions()
        self.open = np.zeros(len(self.crowd), dtype=bool)
        """The rows that could still take a rule."""
        self.open[self.predictions.rows] = True
        self.tests = 0
        self.offered: set[Any] = set()

    def explain_all(self) -> None:
        """Search for a few rows, share their rules, and go on with the rest. Early rules cover
        the most, so waves start small. They are the same for any number of workers."""
        self.run.explain(np.flatnonzero(~self.open).tolist())  # which reports what is wrong
        searched = 0
        while len(left := np.flatnonzero(self.open)):
            size = min(2 + searched // 4, LARGEST_WAVE, len(left))
            wave = left[np.arange(size) * len(left) // size].tolist()
            self.run.explain(wave)
            self.open[wave], searched = False, searched + size
            left = np.flatnonzero(self.open)
            offers = [offer for row in wave if (offer := self._offer(row, left))]
            while chosen := self._choose(offers):
                self._share(chosen)

    def _offer(self, owner: int, rows: np.ndarray) -> _Offer | None:
        anchor = self.run.results[owner]
        # A rule that no row of the data meets may rest on the instance's own values.
        if not anchor.certified or not (self.local or anchor.coverage):
            return None
        if not self.local:  # an equal rule has been tested: it took its rows, or failed
            if (claim := (anchor.conditions, repr(anchor.target))) in self.offered:
                return None
            self.offered.add(claim)
        covered = self.crowd.covered(anchor, rows)
        return _Offer(owner, anchor, self.predictions.alike(anchor, self.target, owner, covered))

    def _choose(self, offers: list[_Offer]) -> list[_Offer]:
        """Take out of `offers` those worth a test: the widest first, each for rows of its own."""
        unclaimed, chosen = self.open.copy(), []
        offers.sort(key=lambda offer: -np.count_nonzero(self.open[offer.takers]))
        for offer in offers:
            if len(takers := offer.takers[unclaimed[offer.takers]]):
                unclaimed[takers] = False
                chosen.append(replace(offer, takers=takers))
        owners = {offer.owner for offer in chosen}
        offers[:] = [offer for offer in offers if offer.owner not in owners]
        return chosen

    def _share(self, offers: list[_Offer]) -> None:
        tasks, by_owner = [], {offer.owner: offer for offer in offers}
        for offer in offers:
            rule, delta = offer.anchor.conditions, self._next_delta(offer.owner)
            # Where draws depend on the instance, each input needs a certificate around itself.
            around = offer.takers.tolist() if self.local else [offer.owner]
            tasks += [Recertify(row, self.crowd[row], rule, delta, offer.owner) for row in around]
        verdict: Any
        for task, verdict in self.run.perform(tasks):
            assert isinstance(task, Recertify)
            offer = by_owner[task.owner]
            if verdict.status == "refuted" and task.row == task.owner:
                self.run.settle(task.owner, verdict)
            elif verdict.certified and verdict.target == offer.anchor.target:
                self._hand_out(verdict, task.row, offer)

    def _hand_out(self, anchor: Anchor, row: int, offer: _Offer) -> None:
        if self.local:
            self.open[row] = False
            self.run.settle(row, replace(anchor, reused=True))
            return
        self.open[offer.takers] = False
        adopted = self.crowd.adopted(anchor, offer.owner, offer.takers)
        decisions = map(plain, self.predictions.of(offer.takers).decisions)
        for taker, own, decision in zip(offer.takers.tolist(), adopted, decisions):
            reused = replace(anchor, **own, prediction=decision, reused=True, cost=OWN_PREDICTION)
            self.run.settle(taker, reused)

    def _next_delta(self, owner: int) -> float:
        """The j-th of at most n tests gets 1/j over a bound on the sum of all n."""
        delta, most = 1 - self.run.method.settings.confidence, len(self.crowd)
        self.tests += 1
        if draws_run_out(self.run, owner):
            return float(delta / most)
        return float(delta / self.tests / (1 + math.log(most)))

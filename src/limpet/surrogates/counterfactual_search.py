"""The counterfactual search: propose until some hit, shrink the best, and check them again."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from limpet.model.outputs import Outputs
from limpet.model.requests import Allowance, Asking, Exhausted, Need, Samples, ask
from limpet.model.targets import Target
from limpet.schema import Settings
from limpet.surrogates.counterfactual_goal import goal, prediction_name
from limpet.surrogates.counterfactual_result import (
    Change,
    Counterfactual,
    Counterfactuals,
    CounterfactualSettings,
    Status,
)
from limpet.surrogates.moves import Moves

LEADS = 8
DEAR_STEP = 32
"""Dear candidates go to the model this many at a time, the smallest changes first."""
DIVERSE = 0.75
"""Examples are diverse if none is more like an earlier one than this."""
PATIENCE = 2
"""Rounds in which there are enough examples, but not diverse ones, before they have to do."""
WORTHWHILE = 0.05
"""The share of their effort that the examples must lose in a round, for another call."""


@dataclass(frozen=True)
class Question:
    """What is asked about one instance."""

    moves: Moves
    generator: Settings
    to: Any
    settings: CounterfactualSettings

    def answer(self, allowance: Allowance, rng: np.random.Generator) -> Asking[Counterfactuals]:
        moves, n = self.moves, self.settings.n
        own = yield from ask(moves, moves.instance)
        search = Hunt(moves, goal(self.to, own), n, allowance, rng)
        try:
            yield from search.explore()
            yield from search.shrink()
        except Exhausted:
            search.cut_short = True
        with suppress(Exhausted):  # every hit has passed the model once already
            yield from search.confirm()
        found = tuple(map(search.example, search.best()[0]))
        status: Status = "fewer_than_asked" if found else "none_found"
        if len(found) == n or search.cut_short:
            status = "found" if len(found) == n else "out_of_budget"
        notes = [*own.notes(self.settings.threshold), *moves.notes()]
        if status == "found" and not search.best()[1]:
            notes.append("Some of these repeat another's changes: no more distinct ways turned up.")
        if status == "none_found" and moves.untried:
            notes.append(moves.untried)
        if status == "found" and search.cut_short:
            notes.append("The budget or the time cut the search short: smaller changes may exist.")
        return Counterfactuals(
            found=found,
            status=status,
            prediction=own.decision(),
            prediction_name=prediction_name(own),
            target=search.target.detached(),
            generator=self.generator.detached(),
            settings=self.settings,
            schema=moves.schema,
            instance=moves.records(moves.instance)[0],
            cost=allowance.cost,
            notes=tuple(notes),
        )


class Hunt:
    """The state of one search. A *hit* is a sample that the model put on target."""

    def __init__(
        self, moves: Moves, target: Target, n: int, allowance: Allowance, rng: np.random.Generator
    ) -> None:
        self.moves, self.target, self.n, self.allowance, self.rng = moves, target, n, allowance, rng
        self.hits = self.leads = moves.instance[:0]
        self.efforts, self.lead_margins = np.empty(0), np.empty(0)
        """A hit that is ruled out has an infinite effort."""
        self.sizes = np.empty(0, dtype=int)
        self.failed = np.empty(0, dtype=bool)
        """The hits that did not hold when asked about again."""
        self.answers: list[tuple[Outputs, int]] = []
        self.tried = {moves.instance[0].tobytes()}
        self.cut_short = False
        self._best: tuple[list[int], bool] | None = None

    def explore(self) -> Asking[None]:
        """Try ever bolder changes until there are enough diverse hits."""
        patience = PATIENCE
        for effort in count():
            proposed = self.moves.propose(effort, self.leads, self.rng)
            if not len(proposed):
                return
            candidates = self._untried(proposed)
            if self.moves.dear and len(candidates):
                candidates = candidates[self.moves.effort(candidates).argsort(kind="stable")]
            step = DEAR_STEP if self.moves.dear else len(proposed)
            for start in range(0, len(candidates), step):
                yield from self._try(candidates[start : start + step], "both")
                if self.best()[1]:
                    return
            patience -= len(self.best()[0]) == self.n
            if not patience:
                return

    def shrink(self) -> Asking[None]:
        """Look for smaller changes like the best ones."""
        spares = 0 if self.moves.dear else self.n
        for _ in range(self.moves.shrink_rounds if len(self.hits) else 0):
            chosen = self._pick(self.n + spares)[0] if spares else self.best()[0]
            candidates = self._untried(self.moves.shrink(self.hits[chosen], self.rng))
            if self.moves.dear and len(candidates) and len(chosen) == self.n:
                efforts = self.moves.effort(candidates)
                better = np.count_nonzero(efforts < self.efforts[chosen].max())
                candidates = candidates[efforts.argsort(kind="stable")[:better]]
            if not len(candidates):
                return
            before = self._cost()
            yield from self._try(candidates, "decisions")
            if not self.moves.dear and self._cost() > (1 - WORTHWHILE) * before:
                return

    def confirm(self) -> Asking[None]:
        """Send the examples to the model on their own, as the user will. A model can be noisy,
        or answer a little differently in another batch. The next best replaces one that fails."""
        while chosen := self.best()[0]:
            outputs = yield from ask(self.moves, self.hits[chosen])
            holds = self.target.holds(outputs)
            for row, hit in enumerate(chosen):
                self.answers[hit] = (outputs, row)
            if holds.all():
                return
            failed = np.array(chosen)[~holds]
            self.efforts[failed], self.failed[failed], self._best = np.inf, True, None

    def best(self) -> tuple[list[int], bool]:
        """The hits to show, and whether they are as many as asked for and diverse."""
        if self._best is None:
            self._best = self._pick(self.n)
        return self._best

    def example(self, hit: int) -> Counterfactual:
        moves, (outputs, row) = self.moves, self.answers[hit]
        changes = (Change(*c, moves.describe(*c)) for c in moves.changes(self.hits[hit]))
        (record,) = moves.records(self.hits[[hit]])
        name = prediction_name(outputs[[row]])
        return Counterfactual(record, tuple(changes), outputs.decision(row), name)

    def _pick(self, wanted: int) -> tuple[list[int], bool]:
        """Greedily: the least effort, which counts for more the more a hit repeats those before."""
        chosen: list[int] = []
        records = [*map(repr, self.moves.records(self.moves.instance))] if len(self.hits) else []
        likeness, diverse = np.zeros(len(self.hits)), True
        while len(chosen) < wanted and np.isfinite(self.efforts).sum() > len(chosen):
            costs = self.efforts / (1 - 0.9 * likeness**2)
            costs[chosen] = np.inf
            costs[likeness > self.moves.most_alike] = np.inf
            if costs[hit := int(costs.argmin())] == np.inf:
                break
            record = repr(self.moves.records(self.hits[[hit]])[0])
            if record in records or self._is_padded(hit):  # two samples can stand for one input
                self.efforts[hit] = np.inf
                continue
            chosen.append(hit)
            records.append(record)
            diverse &= bool(likeness[hit] <= DIVERSE)
            if len(chosen) < wanted:
                likeness = np.maximum(likeness, self.moves.likeness(self.hits, self.hits[hit]))
        return chosen, diverse and len(chosen) == wanted

    def _is_padded(self, hit: int) -> bool:
        """Whether some of its changes alone are a hit. A reader would think the rest needed."""
        (units,) = self.moves.changed(self.hits[[hit]])[0].nonzero()
        shared = (self.hits[:, units] == self.hits[hit, units]).sum(axis=1)
        return bool(((shared == self.sizes) & (self.sizes < len(units)) & ~self.failed).any())

    def _cost(self) -> float:
        chosen = self.best()[0]
        return float(self.efforts[chosen].mean()) if len(chosen) == self.n else np.inf

    def _untried(self, samples: Samples) -> Samples:
        samples = np.ascontiguousarray(samples)
        fresh = {sample.tobytes(): row for row, sample in enumerate(samples)}
        return samples[[row for key, row in fresh.items() if key not in self.tried]]

    def _try(self, candidates: Samples, need: Need) -> Asking[None]:
        candidates = self._affordable(candidates, need)
        self.tried.update(sample.tobytes() for sample in candidates)
        try:
            outputs = yield from ask(self.moves, candidates, need)
        except Exhausted as late:
            if late.outputs is not None:
                self._learn(candidates[: len(late.outputs)], late.outputs)
            raise
        self._learn(candidates, outputs)

    def _affordable(self, candidates: Samples, need: Need) -> Samples:
        """As many as leave some of the budget for later rounds and the final check."""
        room = self.allowance.samples(need) - min(self.n, self.allowance.rows // 4)
        if room < 1:
            raise Exhausted
        if len(candidates) <= room:
            return candidates
        self.cut_short = True
        if self.moves.dear:
            return candidates[:room]
        share = room if room < DEAR_STEP else room // 2
        return candidates[np.sort(self.rng.permutation(len(candidates))[:share])]

    def _learn(self, samples: Samples, outputs: Outputs) -> None:
        holds = self.target.holds(outputs)
        if holds.any():
            self.hits = np.concatenate([self.hits, samples[holds]])
            self.efforts = np.append(self.efforts, self.moves.effort(samples[holds]))
            self.sizes = np.append(self.sizes, self.moves.changed(samples[holds]).sum(axis=1))
            self.failed = np.append(self.failed, np.zeros(holds.sum(), dtype=bool))
            self.answers += [(outputs, row) for row in np.flatnonzero(holds).tolist()]
            self._best = None
        if (margins := self.target.margin(outputs)) is not None:
            margins = np.append(self.lead_margins, margins[~holds])
            closest = np.argsort(-margins, kind="stable")[:LEADS]
            self.leads = np.concatenate([self.leads, samples[~holds]])[closest]
            self.lead_margins = margins[closest]

"""MeLIME's loop: draw a mini-batch, score it, and refit, until the explanation settles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from limpet.errors import InputError
from limpet.model.outputs import Outputs
from limpet.model.requests import Allowance, Asking, Exhausted, Request, Samples, ask
from limpet.model.targets import Target
from limpet.schema import Settings
from limpet.surrogates import remarks
from limpet.surrogates.evidence import (
    Evidence,
    Fit,
    LocalModel,
    Scored,
    floats,
    root_mean_square,
)
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.surrogates.result import Fidelity, Surrogate, SurrogateSettings
from limpet.surrogates.score import Score, choose_score
from limpet.surrogates.terms import Terms, Transform, offsets_from

EXAMPLES = 5
HELD_OUT_SHARE = 6
"""At most one draw in this many is held out."""


@dataclass(frozen=True)
class Recipe:
    """All that a surrogate is made from, but for the instance."""

    generator: Settings
    local_model: LocalModel
    label: Any
    target: Target
    transform: Transform | None
    settings: SurrogateSettings


class Survey:
    """The making of one surrogate."""

    score: Score
    evidence: Evidence
    decision: Any
    on_threshold: list[str]
    undecided: bool
    """Whether time ran out before the model's own decision was asked for."""
    plain: bool
    """Whether the local model learns from plain neighbours."""

    def __init__(
        self,
        recipe: Recipe,
        neighbourhood: Neighbourhood,
        allowance: Allowance,
        rng: np.random.Generator,
    ) -> None:
        self.recipe, self.near, self.allowance, self.rng = recipe, neighbourhood, allowance, rng
        self.terms = Terms(neighbourhood, recipe.transform)
        self.unspendable = max(0, allowance.rows - (recipe.settings.budget or self.near.budget))
        self.scored: list[tuple[Samples, np.ndarray]] = []
        self.out_of_time = False

    def run(self) -> Asking[Surrogate]:
        held_out, second = yield from self._open()
        fit, converged = self._fit(), False
        batch: Scored | None = second
        while batch is not None and len(batch.scores):
            before, error = fit, self._error(fit)
            self.evidence = self.evidence.extended(batch)
            fit = self._fit()
            converged = self._settled(before, error, fit)
            batch = None if converged else (yield from self._mini_batch())
        return self._result(fit, converged, held_out)

    def _open(self) -> Asking[tuple[Scored, Scored]]:
        """Score the instance, the held-out draws and two mini-batches, all in one request. The
        first mini-batch becomes the evidence, and the other two are returned."""
        apart = self.allowance.passes["both"] > 1  # the decision needs a call of its own
        if self.allowance.rows < 1 + apart:
            raise InputError("budget must be at least 2: this model scores and decides apart.")
        held_out, count = self._plan(self._room() - 1 - apart)
        tests, draws, families = self._draw(0, count, held_out)
        samples = np.concatenate([self.near.instance, tests, draws])
        outputs = yield from self._first_outputs(samples, apart)
        self.on_threshold = outputs.notes(self.recipe.settings.threshold)
        self.score = choose_score(outputs[:1], self.decision, self.recipe.label, self.recipe.target)
        samples, scores = samples[: len(outputs)], self.score.of(outputs)
        self.scored.append((samples[1:], scores[1:]))
        terms = self.terms.of(samples)
        origin = np.where(np.isfinite(terms[0]), terms[0], 0.0)
        families = np.concatenate([np.zeros(1 + held_out, dtype=int), families])[: len(samples)]
        scored = Scored(offsets_from(origin, terms), scores, families)
        if self.out_of_time and self.plain:  # any of the draws that were scored can be held out
            held_out = self._plan(len(samples) - 1)[0]
        start = min(1 + held_out, len(samples))
        half = start + (len(samples) - start + 2) // 4 * 2
        own = origin, float(scores[0]), self.terms.binary, self.terms.one_scale
        self.evidence = Evidence(*own, *scored.part(start, half), provisional=half < len(samples))
        return scored.part(1, start), scored.part(half)

    def _first_outputs(self, samples: Samples, apart: bool) -> Asking[Outputs]:
        """The outputs for as many samples as there is time for, from the instance on."""
        near, decided = self.near, None
        asked = [Request(near, samples, "scores"), Request(near, near.instance, "decisions")]
        try:
            if apart and self.allowance.seconds < np.inf and self.allowance.rows > len(samples) + 1:
                # The decision must not wait behind draws that may use up the time.
                outputs, decided = yield [Request(near, near.instance, "scores"), asked[1]]
                outputs = yield from ask(near, samples, "scores")
            else:
                outputs, *rest = yield asked[: 1 + apart]
                decided = rest[0] if rest else None
        except Exhausted as stop:
            self.out_of_time, outputs = True, stop.outputs or outputs
        self.undecided = apart and decided is None
        self.decision = (decided or outputs).decision()
        return outputs

    def _plan(self, room: int) -> tuple[int, int]:
        """How many draws to hold out, and how many to fit at first. Pairs stay together."""
        held_out = min(max(64, self.near.mini_batch // 2), 128, room // HELD_OUT_SHARE) // 2 * 2
        return held_out, min(2 * self.near.mini_batch, room - held_out)

    def _room(self) -> int:
        return self.allowance.rows - self.unspendable

    def _draw(self, start: int, count: int, held_out: int) -> tuple[Samples, Samples, np.ndarray]:
        """Draws to hold out, which are always plain neighbours; draws to fit; their families."""
        own = self.recipe.local_model.draw(self.near, start, count, self.rng) if count else None
        self.plain = own is None
        plain, families = held_out + count * self.plain, np.zeros(count, dtype=int)
        drawn = self.near.draw(plain, self.rng) if plain else self.near.instance[:0]
        if own is not None:
            return drawn, own, families
        if self.near.families is not None:
            families = self.near.families[:count]
        # The fit gets the leading draws, which a neighbourhood may have spread evenly.
        return drawn[count:], drawn[:count], families

    def _mini_batch(self) -> Asking[Scored | None]:
        """More draws, if there is room. Where calls cost more than rows, they double."""
        seen, size = len(self.evidence), self.near.mini_batch
        count = min(max(size, seen // 4 if self.near.dear else seen), self._room()) // 2 * 2
        # A handful of rows would change nothing, which would pass for convergence.
        if self.out_of_time or count < max(2, min(size, seen) // 4):
            return None
        _, samples, families = self._draw(seen, count, 0)
        try:
            scores = self.score.of((yield from ask(self.near, samples, "scores")))
        except Exhausted as stop:
            self.out_of_time = True
            if stop.outputs is None:
                return None
            samples, scores = samples[: len(stop.outputs)], self.score.of(stop.outputs)
        self.scored.append((samples, scores))
        offsets = offsets_from(self.evidence.origin, self.terms.of(samples))
        return Scored(offsets, scores, families[: len(scores)])

    def _fit(self) -> Fit:
        model, most = self.recipe.local_model, self.recipe.settings.max_features
        if most is None or most >= len(self.terms.names):
            return model.fit(self.evidence)
        return model.fit_few(self.evidence, most)

    def _error(self, fit: Fit) -> float:
        return root_mean_square(fit.predict(self.evidence.offsets) - self.evidence.scores)

    def _settled(self, before: Fit, error: float, fit: Fit) -> bool:
        """The paper's two tests: neither the explanation nor its error has changed much."""
        evidence, tolerance = self.evidence, self.near.tolerance
        if self.out_of_time or len(evidence) < remarks.FEW_SAMPLES:
            return False
        if self.recipe.local_model.change(before, fit, evidence) > tolerance:
            return False
        return abs(self._error(fit) - error) <= tolerance * (evidence.variation or np.inf)

    def _result(self, fit: Fit, converged: bool, held_out: Scored) -> Surrogate:
        offsets, scores, _ = held_out
        near, evidence, recipe = self.near, self.evidence, self.recipe
        local_value = float(fit.predict(np.zeros((1, len(evidence.origin))))[0])
        gap = abs(local_value - evidence.own_score)
        fidelity = Fidelity.of(fit.predict(offsets) if len(scores) else scores, scores, gap)
        samples, seen = (np.concatenate(part) for part in zip(*self.scored))
        # Single precision, so that ties do not turn on last bits, which vary with a batch's size.
        order = np.argsort((seen - evidence.own_score).astype(np.float32), kind="stable")
        best, worst = _first_distinct(samples, order[::-1]), _first_distinct(samples, order)
        instance, *records = near.records(np.concatenate([near.instance, samples[best + worst]]))
        notes = remarks.about(evidence, self.terms.names, self.score, fidelity)
        notes += remarks.on_stopping(converged, self.out_of_time, self.undecided, len(evidence))
        return Surrogate(
            cost=self.allowance.cost,
            notes=(*self.on_threshold, *notes, *near.notes()),
            score=self.score.detached(),
            prediction=evidence.own_score,
            decision=self.decision,
            local_value=local_value,
            names=self.terms.names,
            values=floats(evidence.origin),
            binary=tuple(evidence.binary.tolist()),
            fit=fit,
            fidelity=fidelity,
            converged=converged,
            draws=len(evidence),
            distribution=near.distribution,
            generator=recipe.generator,
            settings=recipe.settings,
            schema=near.schema,
            instance=instance,
            favourable_records=tuple(records[: len(best)]),
            favourable_scores=floats(seen[best]),
            unfavourable_records=tuple(records[len(best) :]),
            unfavourable_scores=floats(seen[worst]),
            transform=recipe.transform,
        )


def _first_distinct(samples: Samples, order: np.ndarray) -> list[int]:
    found: dict[bytes, int] = {}
    for index in order:
        found.setdefault(samples[index].tobytes(), int(index))
        if len(found) == EXAMPLES:
            break
    return list(found.values())

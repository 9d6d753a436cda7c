"""The notes of a surrogate: what a reader should know before trusting its weights."""

from collections.abc import Hashable, Sequence

import numpy as np

from limpet.surrogates.evidence import Evidence
from limpet.surrogates.result import Fidelity
from limpet.surrogates.score import Score

FEW_SAMPLES = 24
POOR_FIT = 0.3


def about(
    evidence: Evidence, names: Sequence[Hashable], score: Score, fidelity: Fidelity
) -> list[str]:
    draws, varied = len(evidence), np.asarray(evidence.offsets.any(axis=0))
    if draws < 3:
        return ["There were too few neighbours to learn from, so the weights say nothing."]
    notes = []
    if not evidence.variation:
        notes.append(
            "The output is flat: it was the same on all the neighbours. Try a larger radius, or "
            "anchor() to see what keeps it so."
        )
    elif draws < max(FEW_SAMPLES, varied.sum()) and not evidence.one_scale:
        notes.append(
            f"There are few samples, {draws:,} for {len(names):,} terms, so only large weights "
            "can be trusted. Raise budget."
        )
    elif fidelity.r2 < POOR_FIT:
        notes.append(
            "The local model fits poorly, so its weights tell only a small part. Try "
            'local_model="tree", another radius, or anchor().'
        )
    if not score.graded:
        notes.append(
            "The output is only yes or no, counted as 1 or 0. A model that gives scores as "
            "plain numbers, such as an array of probabilities, gets finer weights."
        )
    if not varied.all() and not evidence.one_scale:
        fixed = [str(name) for name, moved in zip(names, varied) if not moved]
        listed = ", ".join(fixed[:5]) + f" and {len(fixed) - 5:,} more" * (len(fixed) > 5)
        notes.append(f"No neighbour differs in {listed}, so a weight of 0 there means unknown.")
    return notes


def on_stopping(converged: bool, out_of_time: bool, undecided: bool, draws: int) -> list[str]:
    if converged:
        return []
    limit = "timeout" if out_of_time else "budget"
    notes = [f"Not converged: the {limit} ran out after {draws:,} neighbours. Raise {limit}."]
    if undecided:
        notes.append("There was no time to ask for the model's decision; its top score stands in.")
    return notes

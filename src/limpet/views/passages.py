"""A text with its words marked in place. Of a long one, only what lies around the marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from limpet.anchors.result import Anchor
from limpet.surrogates.counterfactual_result import Counterfactual, Counterfactuals
from limpet.surrogates.result import Surrogate
from limpet.surrogates.wording import ranked
from limpet.text.schema import Word, find_in_order
from limpet.text.units import Span, pattern_for
from limpet.views.charts import Tone, tone

WHOLE = 1200
"""A text of up to this many characters is shown whole."""
CONTEXT = 50
MOST_MARKS = 8


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    tone: Tone | Literal["kept", "changed"]
    strength: float = 1.0
    replacement: str = ""


@dataclass(frozen=True)
class Piece:
    """Some of the text, or the number of characters that are left out there."""

    text: str = ""
    mark: Mark | None = None
    left_out: int = 0


def passage(text: str, marks: Sequence[Mark] = (), whole: int = WHOLE) -> list[Piece]:
    """`marks` come by importance, and do not overlap."""
    pieces, done = [], 0
    for start, end in _windows(text, marks, whole):
        pieces.append(Piece(left_out=start - done))
        for mark in sorted(marks, key=lambda mark: mark.start):
            if mark.start < end and mark.end > start:
                stop = min(mark.end, end)
                pieces.append(Piece(text[start : mark.start]))
                pieces.append(Piece(text[max(start, mark.start) : stop], mark))
                start = stop
        pieces.append(Piece(text[start:end]))
        done = end
    pieces.append(Piece(left_out=len(text) - done))
    return [piece for piece in pieces if piece.text or piece.left_out]


def _windows(text: str, marks: Sequence[Mark], whole: int) -> list[Span]:
    if len(text) <= whole:
        return [(0, len(text))]
    spans = [(m.start - CONTEXT, min(m.end, m.start + whole) + CONTEXT) for m in marks[:MOST_MARKS]]
    windows: list[Span] = []
    for start, end in sorted(spans or [(0, whole // 2)]):
        start, end = _break_near(text, start), _break_near(text, end)
        if windows and start <= windows[-1][1] + CONTEXT:
            start = windows.pop()[0]
        windows.append((start, end))
    return windows


def _break_near(text: str, place: int) -> int:
    if not CONTEXT < place < len(text) - CONTEXT:
        return 0 if place <= CONTEXT else len(text)
    space = text.find(" ", place, place + CONTEXT // 2)
    return place if space < 0 else space


def anchored(anchor: Anchor, text: str, whole: int = WHOLE) -> list[Piece]:
    """The explained text or a variant of it, with the words of the rule marked."""
    schema: Any = anchor.schema
    words = [word for word in anchor.conditions if isinstance(word, Word)]
    wanted = [word.text for word in words]
    if text == anchor.instance and schema.units:
        spans = _spans(anchor)
    else:
        spans = [found.span() for found in pattern_for(schema.split, wanted).finditer(text)]
    units = dict(enumerate(text[start:end] for start, end in spans))
    kept = [word.position for word in words if word.position is not None]
    if wanted != list(map(units.get, kept)):  # a variant's units can lie at other positions
        kept = find_in_order(wanted, list(units.values())) or []
    return passage(text, [Mark(*spans[place], "kept") for place in kept], whole)


def weighted(surrogate: Surrogate) -> list[Piece]:
    """The text with each word shaded by its weight."""
    # The terms of a user's transform have no place in the text.
    terms = [] if surrogate.settings.transform else ranked(surrogate)
    spans, weights = _spans(surrogate), surrogate.fit.weights
    marks = [
        Mark(*spans[term], tone(surrogate, term), abs(weights[term] / weights[terms[0]]))
        for term in terms
    ]
    return passage(surrogate.instance, marks)


def edited(result: Counterfactuals, one: Counterfactual) -> list[Piece]:
    """The text with the changes of one counterfactual."""
    spans = _spans(result)
    marks = [Mark(*spans[int(c.feature)], "changed", replacement=c.after) for c in one.changes]
    return passage(result.instance, marks, WHOLE // 3)


def _spans(result: Any) -> list[Span]:
    return list(result.schema.spans(result.instance))

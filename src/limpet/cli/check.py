"""`limpet check`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import limpet
from limpet.anchors.result import Anchor
from limpet.cli.options import Claim, ClaimOptions, Json, Model, ModelOptions, Reading
from limpet.cli.output import SAVED_FILES, show
from limpet.cli.subject import load_subject, read_image
from limpet.cli.tables import ReadOptions
from limpet.cli.terminal import Answer, Exit, tell
from limpet.errors import InputError
from limpet.progress import Meter
from limpet.results import printable


def check(
    rules: Path,
    data: Path | None = None,
    *,
    image: Path | None = None,
    as_json: Json = False,
    model: Model = ModelOptions(),
    claim: Claim = ClaimOptions(),
    reading: Reading = ReadOptions(),
) -> Answer:
    """Test saved rules on a new model.

    Exits with 0 if all are certified, 1 if any is refuted, 3 if none is refuted but some are
    undecided, and 2 on an error.

    Args:
        rules: An anchor or a summary (.json), or a batch of anchors (.jsonl).
        data: Typical rows, as CSV, TSV, Excel, Parquet or JSON Lines.
        image: For a rule on an image, that image.
        as_json: Print each rule's new result as one line of JSON, and nothing else.
    """
    anchors = _distinct(_anchors(rules))
    if not anchors:
        raise InputError(f"{rules} holds no certified rule to check.")
    schema: Any = next(iter(anchors.values())).schema
    if (schema.noun == "image") != bool(image):
        raise InputError("Give --image for a rule on an image, and for no other.")
    subject = load_subject(data, replace(model, progress=False), reading, schema.noun, like=schema)
    (arguments,) = subject.arguments(claim, "check")
    x = read_image(image) if image else None
    if schema.noun == "row" and set(schema.names) != set(subject.rows.columns):
        # The row that a rule was found for does not suit a model of other columns.
        anchors = {place: replace(anchor, instance=None) for place, anchor in anchors.items()}
    checked = {}
    with Meter(model.progress, "rules checked", len(anchors)) as meter:
        for place, anchor in anchors.items():
            checked[place] = subject.explainer.check(anchor, x, **arguments)
            meter.advance()
    return _verdict(checked, as_json)


def _anchors(path: Path) -> dict[str, Anchor]:
    anchors: dict[str, Anchor] = {}
    for place, result in _read(path).items():
        if isinstance(result, limpet.Summary) and result.anchors:
            anchors |= {f"rule {n}": rule for n, rule in enumerate(result.anchors, start=1)}
        elif isinstance(result, Anchor):
            anchors[place] = result
        else:
            raise InputError(f"Only anchors can be checked, and {path} holds other results.")
    unproved = [place for place, anchor in anchors.items() if not anchor.certified]
    if unproved and len(anchors) > 1:
        tell(f"Left out {len(unproved):,} of {len(anchors):,} rules, which were never certified.")
        return {place: anchor for place, anchor in anchors.items() if anchor.certified}
    return anchors


def _read(path: Path) -> dict[str, Any]:
    """The results in a file, by where they stand in it. Rows that failed have none."""
    if path.suffix.lower() not in SAVED_FILES:
        raise InputError(
            f"{path} does not hold saved rules. Give the rules first, as .json or .jsonl, and "
            "then DATA."
        )
    saved = limpet.load(path)
    if not isinstance(saved, limpet.Batch):
        return {path.name: saved}
    places = [f"row {row}" for row in saved.rows]
    if len(set(places)) < len(places):  # a table's index may repeat
        places = [f"{place}, at position {position}" for position, place in enumerate(places)]
    return {at: each for at, each in zip(places, saved) if not isinstance(each, limpet.Failure)}


def _distinct(anchors: dict[str, Anchor]) -> dict[str, Anchor]:
    """A rule on a table claims the same whichever row it was found for, so it is tested once."""
    first: dict[Any, str] = {}
    for place, anchor in anchors.items():
        instance = None if anchor.schema.noun == "row" else anchor.instance
        claim = (anchor.conditions, anchor.target, anchor.generator, anchor.settings, instance)
        first.setdefault(repr(claim), place)
    return {place: anchors[place] for place in first.values()}


def _verdict(checked: dict[str, Anchor], as_json: bool) -> Answer:
    counts = Counter(anchor.status for anchor in checked.values())
    certified, refuted = counts["certified"], counts["refuted"]
    undecided = len(checked) - certified - refuted
    exit = Exit.REFUTED if refuted else Exit.UNDECIDED if undecided else Exit.OK
    total = f"{certified:,} certified, {refuted:,} refuted, {undecided:,} undecided."
    if as_json:
        tell(total)
        return Answer("\n".join(show(anchor, as_json) for anchor in checked.values()), exit)
    shown = [
        f"{printable(place)}:\n{anchor}"
        for place, anchor in checked.items()
        if not anchor.certified or len(checked) == 1
    ]
    return Answer("\n\n".join([*shown, total]), exit)

"""Any results as one HTML file, for a reader who has not seen limpet."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from limpet.anchors.result import Anchor
from limpet.batches.result import Batch
from limpet.errors import InputError
from limpet.files import PathLike, write_whole
from limpet.image.schema import ImageSchema
from limpet.results import Result
from limpet.surrogates.counterfactual_result import Counterfactuals
from limpet.surrogates.result import Surrogate
from limpet.tabular.schema import TableSchema
from limpet.values import encode

KINDS = (Anchor, Surrogate, Counterfactuals)
"""The results that are about one input, in the order that they stand side by side."""
FROM_A_BATCH = 10
"""So many of a batch's inputs become cases. The rest are in its overview."""


@dataclass
class Case:
    """The results that explain one input."""

    name: str | None = None
    row: Any = None
    """What a batch calls the input."""
    results: list[Any] = field(default_factory=list)

    def add(self, result: Any, row: Any = None) -> None:
        self.row = row if self.row is None else self.row
        if result not in self.results:
            self.results.append(result)
            self.results.sort(key=lambda each: [not isinstance(each, kind) for kind in KINDS])


def report(
    results: Any,
    path: PathLike,
    *,
    title: str = "Why the model decides as it does",
    notes: Iterable[str] = (),
) -> None:
    """Write one HTML file that needs no script and no network, whole or not at all.

    Args:
        results: A result, a batch, a summary, or lists of them in any mix and depth. Results for
            the same input stand side by side. A dict's keys become headings.
        path: The file to write.
        title: The report's heading.
        notes: Sentences for the top of the page, such as where the data came from.
    """
    from limpet.views.html import render

    found = list(_flattened(results, None))
    if not found:
        raise InputError("There is nothing to report. Give at least one result.")
    overviews = [(name, each) for name, each in found if not isinstance(each, KINDS)]
    notes = [notes] if isinstance(notes, str) else notes
    page = render("report.html", title=title, notes=notes, overviews=overviews, cases=_cases(found))
    with write_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _flattened(results: Any, name: str | None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(results, Result | Batch):
        yield name, results
    elif isinstance(results, Mapping):
        for key, each in results.items():
            yield from _flattened(each, str(key))
    elif isinstance(results, Iterable) and not isinstance(results, str | bytes):
        for each in results:
            yield from _flattened(each, name)
    else:
        raise InputError(
            f"report() takes limpet's results and then a path, but among the results is the "
            f"{type(results).__name__} {results!r:.60}. Read a saved one with limpet.load(path)."
        )


def _cases(found: list[tuple[str | None, Any]]) -> list[Case]:
    """A case for each single result and the start of each batch, which the rest may join."""
    cases: dict[Any, Case] = defaultdict(Case)
    for name, result in found:
        if isinstance(result, KINDS):
            case = cases[_identity(result)]
            case.name = case.name or name
            case.add(result)
    batches = [_members(each) for _, each in found if isinstance(each, Batch)]
    for members in batches:
        for identity in list(members)[:FROM_A_BATCH]:
            cases.setdefault(identity, Case())
    for members in batches:
        for identity in cases.keys() & members.keys():
            cases[identity].add(*members[identity])
    return list(cases.values())


def _members(batch: Batch[Any]) -> dict[Any, tuple[Any, Any]]:
    """The first result for each distinct input, and its row."""
    members: dict[Any, tuple[Any, Any]] = {}
    for row, result in zip(batch.rows, batch):
        if isinstance(result, KINDS):
            members.setdefault(_identity(result), (result, row))
    return members


def _identity(result: Any) -> Any:
    """Equal for the same input. An image's record only says how it differs from its schema."""
    schema = result.schema
    image = schema.image.packed if isinstance(schema, ImageSchema) else None
    names = tuple(field.name for field in schema.fields) if isinstance(schema, TableSchema) else ()
    return schema.noun, names, image, json.dumps(encode(result.instance))

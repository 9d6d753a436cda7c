"""Inputs as a page shows them: rows by their features, and images as embedded pictures."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from limpet.anchors.result import Anchor
from limpet.image.schema import ImageSchema
from limpet.schema import Record, Schema
from limpet.surrogates.counterfactual_result import Counterfactuals
from limpet.surrogates.result import Surrogate
from limpet.surrogates.wording import MOST_SHOWN, ranked
from limpet.tabular.fields import Field
from limpet.tabular.schema import TableSchema
from limpet.text.schema import TextSchema

MOST_FEATURES = 16


def domain(schema: Schema) -> str:
    kinds = {"table": TableSchema, "text": TextSchema, "image": ImageSchema}
    return next((name for name, kind in kinds.items() if isinstance(schema, kind)), "custom")


@dataclass(frozen=True)
class Line:
    """One feature of some rows."""

    name: str
    cells: list[str]
    featured: bool
    """Whether an explanation is about it."""


@dataclass(frozen=True)
class Grid:
    lines: list[Line]
    left_out: int


def grid(results: Sequence[Any], records: Sequence[Record], most: int = MOST_FEATURES) -> Grid:
    """Rows by their features, first those that the results are about."""
    fields = results[0].schema.fields
    featured = dict.fromkeys(unit for result in results for unit in _featured(result))
    units = list(featured | dict.fromkeys(range(len(fields))))[:most]
    lines = [
        Line(str(fields[u].name), [cell(fields[u], row[u]) for row in records], u in featured)
        for u in units
    ]
    return Grid(lines, len(fields) - len(lines))


def _featured(result: Any) -> Iterable[int]:
    schema: TableSchema = result.schema
    match result:
        case Anchor():
            return (schema.locate(step.condition)[0] for step in result.steps)
        case Counterfactuals():
            return (schema.unit(change.feature) for one in result.found for change in one.changes)
        case Surrogate() if not result.settings.transform:
            return ranked(result)[:MOST_SHOWN]
    return ()


def cell(field: Field, value: Any) -> str:
    if field.type == "number" and isinstance(value, float) and abs(value) < 1e6:
        value = float(f"{value:.6g}")
    return field.show(value)


def picture(result: Any) -> str:
    """An image result's plot as a data URL, less the title, which the page has in words."""
    from matplotlib.figure import Figure

    from limpet.views import images

    figure, png = Figure(images.size(result), layout="constrained"), io.BytesIO()
    images.plot(result, figure.add_subplot()).set_title("", loc="left")
    figure.savefig(png, format="png", dpi=110, bbox_inches="tight", transparent=False)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"

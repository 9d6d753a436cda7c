"""What many explanations have in common."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from limpet.anchors.result import Anchor
from limpet.image.schema import ImageSchema
from limpet.schema import Condition, Schema
from limpet.surrogates.result import Surrogate
from limpet.surrogates.wording import MOST_SHOWN, figure
from limpet.tabular.conditions import FeatureCondition
from limpet.text.schema import TextSchema, Word
from limpet.views.lettering import counted


@dataclass(frozen=True)
class Reliance:
    """The features that explanations lean on most: a name, an amount and its text for each."""

    measure: str
    shown: list[tuple[str, float, str]]
    left_out: int


def reliance(results: Iterable[Any]) -> Reliance:
    """Of certified anchors or, without any, of surrogates."""
    results = [each for each in results if _comparable(each)]
    if anchors := [each for each in results if isinstance(each, Anchor) and each.certified]:
        named = (dict.fromkeys(_feature(a.schema, c) for c in a.conditions) for a in anchors)
        measure = f"How many of the {counted(len(anchors), 'certified rule')} name it"
        return _largest(measure, ((name, 1) for names in named for name in names))
    surrogates = [each for each in results if isinstance(each, Surrogate)]
    measure = f"The mean size of its weight in {counted(len(surrogates), 'surrogate')}"
    return _largest(measure, _weights(surrogates))


def _comparable(result: Any) -> bool:
    """A segment means nothing in another image, unless all share one mask."""
    schema = getattr(result, "schema", None)
    return not isinstance(schema, ImageSchema) or getattr(schema, "shared", False)


def _feature(schema: Schema, condition: Condition) -> str:
    if isinstance(condition, FeatureCondition):
        return str(condition.feature)
    return condition.text if isinstance(condition, Word) else schema.describe(condition)


def _weights(surrogates: Sequence[Surrogate]) -> Iterator[tuple[str, float]]:
    for each in surrogates:
        names, schema = each.names, each.schema
        if isinstance(schema, TextSchema) and not each.settings.transform:
            names = schema.units  # without the position that tells repeated words apart
        for name, weight in zip(names, each.fit.weights):
            if abs(weight) > 0:
                yield str(name), abs(weight) / len(surrogates)


def _largest(measure: str, amounts: Iterable[tuple[str, float]]) -> Reliance:
    totals: dict[str, float] = defaultdict(float)
    for name, amount in amounts:
        totals[name] += amount
    shown = sorted(totals.items(), key=lambda item: -item[1])[:MOST_SHOWN]
    return Reliance(measure, [(*item, figure(item[1])) for item in shown], len(totals) - len(shown))

"""What takes the place of a text's units."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from limpet.anchors.space import Space
from limpet.domain import Generator
from limpet.errors import InputError
from limpet.options import check_count
from limpet.surrogates.moves import Limits, Moves
from limpet.surrogates.neighbourhood import Neighbourhood
from limpet.text.copies import Choices, Rewording
from limpet.text.filler import filler
from limpet.text.moves import TextMoves
from limpet.text.neighbours import OneWordAway, TextNeighbourhood
from limpet.text.schema import TextSchema
from limpet.text.space import TextSpace
from limpet.text.units import Text
from limpet.text.vectors import Embedding, thesaurus
from limpet.values import live

if TYPE_CHECKING:
    from limpet.text.domain import TextDomain

UNKNOWN = "UNK"


class TextGenerator(Generator):
    """Offers choices for each unit. Anchors, surrogates and counterfactuals all draw on them."""

    domains: ClassVar[tuple[str, ...]] = ("texts",)

    def reword(self, domain: "TextDomain", text: Text) -> Rewording:
        raise NotImplementedError

    def space(self, domain: Any, instance: Text) -> Space:
        return TextSpace(self.reword(domain, instance), domain.texts)

    def neighbourhood(self, domain: Any, instance: Text, radius: float | None) -> Neighbourhood:
        return TextNeighbourhood(self.reword(domain, instance), radius)

    def moves(self, domain: Any, instance: Text, limits: Limits) -> Moves:
        return TextMoves(self.reword(domain, instance), limits)


@dataclass(frozen=True)
class Mask(TextGenerator):
    """Puts `token` in place of a unit. `Mask("")` deletes the unit."""

    token: str = UNKNOWN

    def __post_init__(self) -> None:
        if not isinstance(self.token, str):
            raise InputError(f'Mask needs a token, or "" to delete units; got {self.token!r}.')

    def reword(self, domain: "TextDomain", text: Text) -> Rewording:
        schema = TextSchema(text.kind, text.units, self.token, domain.template)
        choices = [{self.token: 1.0}] * len(text.units)
        return Rewording(text, choices, schema, "masked texts" if self.token else "shortened texts")


class WordGenerator(TextGenerator):
    """Puts other words in place of words."""

    neighbours: int

    def choices(self, domain: "TextDomain", text: Text) -> list[Choices]:
        raise NotImplementedError

    def reword(self, domain: "TextDomain", text: Text) -> Rewording:
        if text.kind not in ("words", "custom"):
            raise InputError(
                f"{type(self).__name__} replaces words, and the units here are {text.kind}. "
                'Leave out generator, or give the explainer units="words".'
            )
        # A word with no neighbour is masked. Left in place, it would be part of a claim unseen.
        choices = [found or {UNKNOWN: 1.0} for found in self.choices(domain, text)]
        schema = TextSchema(text.kind, text.units, UNKNOWN, domain.template)
        return Rewording(text, choices, schema, "reworded texts")

    def _set_aside(self, field: str, name: str) -> None:
        """If `field` holds an object, keep that in `given`, and in `field` the name to save."""
        check_count("neighbours", self.neighbours or 0)
        if not isinstance(getattr(self, field), str | None):
            object.__setattr__(self, "given", getattr(self, field))
            object.__setattr__(self, field, name)


@dataclass(frozen=True)
class SimilarWords(WordGenerator):
    """The Anchors paper's: words of the same part of speech, drawn in proportion to similarity.

    Args:
        pipeline: A spaCy pipeline with word vectors, or its name.
        neighbours: How many of the nearest words to consider.
    """

    pipeline: Any = "en_core_web_md"
    neighbours: int = 300
    given: Any = live()

    def __post_init__(self) -> None:
        meta = getattr(self.pipeline, "meta", {})
        self._set_aside("pipeline", f"{meta.get('lang')}_{meta.get('name')}")

    def choices(self, domain: "TextDomain", text: Text) -> list[Choices]:
        return thesaurus(self.given or self.pipeline).choices(text, self.neighbours)


@dataclass(frozen=True)
class MaskedLM(WordGenerator):
    """Words that a masked language model finds likely in that place of the text.

    Args:
        model: The name of a model, or a transformers fill-mask pipeline.
        neighbours: How many of the likeliest words to draw from.
    """

    model: Any = "distilbert/distilbert-base-uncased"
    neighbours: int = 100
    given: Any = live()

    def __post_init__(self) -> None:
        self._set_aside("model", getattr(getattr(self.model, "model", None), "name_or_path", ""))

    def choices(self, domain: "TextDomain", text: Text) -> list[Choices]:
        return filler(self.given or self.model).choices(text, self.neighbours)


@dataclass(frozen=True)
class Word2Vec(WordGenerator):
    """MeLIME's: any of a word's nearest neighbours in word2vec. A surrogate changes one word at a
    time, unless it is given a `radius`. An anchor changes half of them, as with every generator.

    Args:
        vectors: gensim vectors, or a dict from words to vectors. By default, trained on `data`.
        neighbours: How many of the nearest words to draw from.
    """

    vectors: Any = None
    neighbours: int = 20
    given: Any = live()

    def __post_init__(self) -> None:
        if self.given is None and not isinstance(self.vectors, str | None):
            object.__setattr__(self, "vectors", Embedding(self.vectors))
        self._set_aside("vectors", "given")

    def choices(self, domain: "TextDomain", text: Text) -> list[Choices]:
        if self.given is None and self.vectors is not None:
            raise InputError(
                "Word2Vec needs the vectors themselves, which neither a name nor a result holds. "
                "Give generator=Word2Vec(vectors)."
            )
        embedding = self.given or domain.embedding
        near = {word: embedding.choices(word, self.neighbours) for word in set(text.units)}
        return [near[word] for word in text.units]

    def neighbourhood(self, domain: Any, instance: Text, radius: float | None) -> Neighbourhood:
        kind = OneWordAway if radius is None else TextNeighbourhood
        return kind(self.reword(domain, instance), radius)

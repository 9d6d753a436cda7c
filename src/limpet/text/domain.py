"""Text as a kind of data."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from limpet.anchors.space import Space
from limpet.domain import Domain, Generator
from limpet.errors import InputError
from limpet.schema import Rule
from limpet.text.copies import SLOT
from limpet.text.corpus import CorpusSpace
from limpet.text.generators import UNKNOWN, Mask
from limpet.text.schema import TextSchema, as_texts
from limpet.text.units import Splitter, Text
from limpet.text.vectors import Embedding

MOST_UNITS = 50_000
LONGEST_TEXT = 5_000_000


class TextDomain(Domain):
    name = "texts"

    def __init__(
        self, data: Any, splitter: Splitter, template: str | None, unknown: str = UNKNOWN
    ) -> None:
        if isinstance(data, str):
            raise InputError("data must be a list of texts, not one text or a file's name.")
        if template is not None and not (isinstance(template, str) and SLOT in template):
            raise InputError(
                f"template must hold {SLOT} where the text goes, as in "
                f'"Review: {SLOT} Is it positive?"; got {template!r:.80}.'
            )
        self.texts = [] if data is None else as_texts(data)
        if data is not None and not any(map(str.strip, self.texts)):
            raise InputError("data holds no text. Give some typical texts, or leave it out.")
        self.splitter, self.template, self._unknown = splitter, template, unknown

    def read(self, x: Any) -> Text:
        if not isinstance(x, str):
            raise InputError(
                f"Expected one text, not the {type(x).__name__} {x!r:.60}. Give a str; for a list "
                "of them, use anchor_many() or surrogate_many()."
            )
        if len(x) > LONGEST_TEXT:
            raise InputError(
                f"The text has {len(x):,} characters, and the limit is {LONGEST_TEXT:,}. Explain "
                "the part that the model reads."
            )
        text = self.splitter.read(str(x), MOST_UNITS + 1)
        if len(text.units) > MOST_UNITS:
            raise InputError(
                f"The text has more than {MOST_UNITS:,} units, which is the limit. Give larger "
                'ones, such as units="sentences", or explain the part that the model reads.'
            )
        if not text.units:
            raise InputError(f"The text {x!r:.60} is empty, so there is nothing to explain.")
        return text

    def fingerprint(self, instance: Text) -> bytes:
        return instance.whole.encode(errors="surrogatepass")

    def default_generator(self, method: str) -> Generator:
        # A word in place of a character or a sentence would be a stranger change than a blank.
        return Mask({"characters": "_", "sentences": ""}.get(self.splitter.kind, self._unknown))

    def split(self, xs: Any) -> Sequence[Any]:
        return as_texts(xs)

    def identity(self) -> Any:
        return self.texts, vars(self.splitter), self.template

    def space_for_rule(self, rule: Rule, generator: Generator) -> Space:
        if not self.texts:
            raise InputError(
                "A rule is checked around one text, or on a corpus. Give a text that meets it as "
                "x, or give the explainer data."
            )
        return CorpusSpace(self.texts, TextSchema(self.splitter.kind, template=self.template), rule)

    @cached_property
    def embedding(self) -> Embedding:
        """word2vec, trained on the data."""
        if not self.texts:
            raise InputError(
                "Word2Vec learns from a corpus. Give the explainer data, or give Word2Vec(vectors)."
            )
        sentences = [self.splitter.read(text).units for text in self.texts]
        return Embedding.trained(sentences, self.random_state)

"""Replacements from word vectors: spaCy's, or word2vec's."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from limpet.errors import InputError, require
from limpet.text.copies import Choices
from limpet.text.units import PATTERNS, Text, locate

MOST_WORDS, MOST_SPACY_WORDS = 50_000, 10_000
"""Vocabularies list common words first, and rare ones make poor replacements."""
LEAST_ALIKE = 5
TAGGING = ("transformer", "tok2vec", "tagger", "morphologizer", "attribute_ruler")


class Vectors:
    """A vocabulary to search by cosine similarity."""

    def __init__(self, words: Sequence[str], matrix: np.ndarray) -> None:
        # A replacement is one unit, so that every other unit stays at its position.
        rows = [row for row, word in enumerate(words) if PATTERNS["words"].fullmatch(word)]
        self._words = [words[row] for row in rows]
        self._matrix = _unit_length(matrix[rows])

    def near(self, word: str, vector: np.ndarray, count: int) -> Choices:
        """Up to `count` other words, nearest first, with their similarity and in `word`'s case."""
        if not vector.any():
            return {}
        similarity = self._matrix @ _unit_length(vector)
        most = min(2 * count, len(similarity))
        rows = np.argpartition(-similarity, most - 1)[:most]
        near: Choices = {}
        for row in rows[np.argsort(-similarity[rows], kind="stable")]:
            other = in_case_of(word, self._words[row])
            if other.lower() != word.lower() and similarity[row] > 0 and len(near) < count:
                near.setdefault(other, float(similarity[row]))
        return near


def in_case_of(word: str, other: str) -> str:
    return other[0].upper() + other[1:] if word[0].isupper() else other.lower()


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


class Embedding:
    """word2vec vectors: gensim's, or any mapping from a word to its vector."""

    def __init__(self, vectors: Any, most: int = MOST_WORDS) -> None:
        self._vectors = vectors = getattr(vectors, "wv", vectors)
        words = (
            list(vectors) if isinstance(vectors, Mapping) else getattr(vectors, "index_to_key", [])
        )
        if not words:
            raise InputError(
                f"vectors cannot be {vectors!r:.60}. Give gensim's KeyedVectors or a dict from "
                "words to vectors, or leave it out to train on data."
            )
        words = words[:most]
        self._search = Vectors(words, np.array([vectors[word] for word in words], dtype="f4"))

    @classmethod
    def trained(cls, sentences: list[tuple[str, ...]], seed: int) -> "Embedding":
        size = sum(map(len, sentences))
        model = require("gensim.models", "text").Word2Vec(
            [list(sentence) for sentence in sentences],
            min_count=1 if size < 20_000 else 2,
            epochs=int(np.clip(4_000_000 // size, 3, 30)),
            seed=seed % 2**32,
            workers=1,  # threads would make the vectors differ from run to run
        )
        # A word seen only a few times has a vector, but it is too rough to be anyone's neighbour.
        common = sum(model.wv.get_vecattr(word, "count") >= 15 for word in model.wv.index_to_key)
        return cls(model, int(np.clip(common, 500, MOST_WORDS)))

    def choices(self, word: str, count: int) -> Choices:
        known = next((form for form in (word, word.lower()) if form in self._vectors), None)
        if known is None:
            return {}
        vector = np.asarray(self._vectors[known], dtype="f4")
        return dict.fromkeys(self._search.near(word, vector, count), 1.0)


class Thesaurus:
    """A spaCy pipeline's vectors and tagger."""

    def __init__(self, nlp: Any) -> None:
        vectors = getattr(getattr(nlp, "vocab", None), "vectors", None)
        if vectors is None or not vectors.n_keys > 0:
            raise InputError(
                "SimilarWords needs a spaCy pipeline with word vectors, such as en_core_web_md. "
                "The small ones (_sm) have none."
            )
        strings = nlp.vocab.strings
        rows = {strings[key]: row for key, row in vectors.key2row.items() if key in strings}
        # spaCy keeps no counts, but a common word is listed in more cases: watch, Watch, WATCH.
        common = Counter(word.lower() for word in rows).most_common(MOST_SPACY_WORDS)
        words = [word for word in [*dict(common), *".,;:!?"] if word in rows]
        self._nlp = nlp
        self._search = Vectors(words, np.asarray(vectors.data)[[rows[word] for word in words]])
        self._idle = [name for name in nlp.pipe_names if name not in TAGGING]
        self._tags: dict[str, tuple[str, str]] = {}

    def choices(self, text: Text, count: int) -> list[Choices]:
        """For each unit, those of its `count` nearest words that have its part of speech."""
        near = {
            word: self._search.near(word, self._nlp.make_doc(word).vector, count)
            for word in dict.fromkeys(text.units)
        }
        new = sorted({other for others in near.values() for other in others} - self._tags.keys())
        for word, doc in zip(new, self._nlp.pipe(new, disable=self._idle, batch_size=1024)):
            self._tags[word] = doc[0].tag_, doc[0].pos_
        doc = self._nlp(text.whole, disable=self._idle)
        spans = locate(text.units, text.whole)
        tokens = [doc.char_span(*span, alignment_mode="expand")[0] for span in spans]
        return [self._alike(near[word], token) for word, token in zip(text.units, tokens)]

    def _alike(self, near: Choices, token: Any) -> Choices:
        """By the fine tag if enough words have it, else by the coarse one, else all."""
        fine = {word: near[word] for word in near if self._tags[word][0] == token.tag_}
        coarse = {word: near[word] for word in near if self._tags[word][1] == token.pos_}
        return fine if len(fine) >= LEAST_ALIKE else coarse or near


@functools.lru_cache(maxsize=2)
def thesaurus(pipeline: Any) -> Thesaurus:
    """For a spaCy pipeline, or its name."""
    if not isinstance(pipeline, str):
        return Thesaurus(pipeline)
    try:
        nlp = require("spacy", "spacy").load(pipeline)
    except OSError as error:
        raise ImportError(
            f"SimilarWords needs spaCy's pipeline {pipeline}. "
            f"Install it with: python -m spacy download {pipeline}"
        ) from error
    return Thesaurus(nlp)

"""Replacements from a masked language model."""

import functools
from typing import Any

from limpet.errors import InputError, require
from limpet.text.copies import Choices
from limpet.text.units import PATTERNS, Text
from limpet.text.vectors import in_case_of

WINDOW = 48
"""Units that the language model reads at once."""
STRIDE = 16
"""Units this far apart hardly bear on each other, so one pass masks them together."""


class Filler:
    """Asks what fits in each place of the text as it stands. That takes one batch, and after it
    a draw costs nothing."""

    def __init__(self, pipeline: Any) -> None:
        if getattr(pipeline, "task", None) != "fill-mask":
            raise InputError(
                f"MaskedLM cannot use a {type(pipeline).__name__}. Give a model's name, or a "
                'transformers pipeline("fill-mask", ...).'
            )
        self._model, self._tokenizer = pipeline.model, pipeline.tokenizer

    def choices(self, text: Text, count: int) -> list[Choices]:
        choices: dict[int, Choices] = {}
        for start in range(0, len(text.units), WINDOW):
            window = range(start, min(start + WINDOW, len(text.units)))
            passes = [window[offset::STRIDE] for offset in range(min(STRIDE, len(window)))]
            guesses = self._guess([self._masked(text, window, hidden) for hidden in passes], count)
            for hidden, found in zip(passes, guesses):
                for unit, ranked in zip(hidden, found):
                    choices[unit] = self._words(text.units[unit], ranked, count)
        return [choices.get(unit, {}) for unit in range(len(text.units))]

    def _masked(self, text: Text, window: range, hidden: range) -> str:
        mask = self._tokenizer.mask_token
        cells = (text.gaps[i] + (mask if i in hidden else text.units[i]) for i in window)
        return "".join(cells)

    def _guess(self, texts: list[str], count: int) -> list[list[dict[int, float]]]:
        """For each mask of each text, the likeliest tokens and their probabilities."""
        torch = require("torch", "hf")
        inputs = self._tokenizer(texts, return_tensors="pt", padding=True, truncation=True)
        with torch.inference_mode():
            logits = self._model(**inputs.to(self._model.device)).logits
        guesses = []
        for row, ids in zip(logits, inputs["input_ids"]):
            chances = row[ids == self._tokenizer.mask_token_id].float().softmax(-1)
            top = chances.topk(min(2 * count, chances.shape[-1]))
            guesses.append([dict(zip(*mask)) for mask in zip(top[1].tolist(), top[0].tolist())])
        return guesses

    def _words(self, own: str, ranked: dict[int, float], count: int) -> Choices:
        """The whole words among the guesses, other than the one that is there."""
        words: Choices = {}
        for token, chance in ranked.items():
            word = self._tokenizer.decode([token]).strip()
            if PATTERNS["words"].fullmatch(word) and word.lower() != own.lower() and chance > 0:
                words.setdefault(in_case_of(own, word), chance)
            if len(words) == count:
                break
        return words


@functools.lru_cache(maxsize=2)
def filler(model: Any) -> Filler:
    """For a fill-mask pipeline, or a model's name."""
    if not isinstance(model, str):
        return Filler(model)
    require("torch", "hf")
    try:
        return Filler(require("transformers", "hf").pipeline("fill-mask", model))
    except OSError as error:
        raise InputError(
            f"The language model {model} could not be loaded. Check its name, or fetch it while "
            f"online with: hf download {model}"
        ) from error

"""The explainer for text."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from limpet.explainer import Explainer, ExplainerOptions
from limpet.model.pipelines import TAGGERS, TEXT_CLASSIFIERS, UnitTags
from limpet.text.domain import TextDomain
from limpet.text.generators import UNKNOWN
from limpet.text.units import Splitter


class TextExplainer(Explainer):
    """Explains a model of text: a classifier, a tagger, a translator or a language model.

    Args:
        model: A scikit-learn or transformers pipeline, or a function from a list of texts to
            one output for each.
        data: Typical texts. With them, a rule's coverage and precision on real texts are reported.
        units: "words", "sentences", "characters", or a function from a text to its pieces.
        template: A prompt with `{text}` where the explained text goes. The rest never changes.
        **options: As for `Explainer`.

    >>> explainer = TextExplainer(lambda texts: ["cold" in text.split() for text in texts])
    >>> explainer.anchor("the soup was cold again").to_dict()["conditions"]
    [{'position': 3, 'text': 'cold'}]
    """

    def __init__(
        self,
        model: Any,
        data: Iterable[str] | None = None,
        *,
        units: str | Callable[[str], Iterable[Any]] = "words",
        template: str | None = None,
        **options: Unpack[ExplainerOptions],
    ) -> None:
        splitter, unknown = Splitter(units), UNKNOWN
        task = getattr(model, "task", None) if hasattr(model, "tokenizer") else None
        if task in TAGGERS:
            model = UnitTags(model, splitter.spans)
        elif task in TEXT_CLASSIFIERS:
            # "UNK" takes two subwords, so masking could push a text past the model's length.
            unknown = model.tokenizer.unk_token or UNKNOWN
        super().__init__(model, TextDomain(data, splitter, template, unknown), **options)

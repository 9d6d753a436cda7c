"""The explainer for text."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from limpet.explainer import Explainer, ExplainerOptions
from limpet.model.adapters import is_instance
from limpet.model.pipelines import TAGGERS, UnitTags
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

    Examples:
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
        if is_instance(model, "transformers", "Pipeline") and not model.model.can_generate():
            # "UNK" is read as a name, in two subwords that can push a text past the model's length.
            unknown = getattr(model.tokenizer, "unk_token", None) or UNKNOWN
            if model.task in TAGGERS:
                model = UnitTags(model, splitter.spans, unknown)
        super().__init__(model, TextDomain(data, splitter, template, unknown), **options)

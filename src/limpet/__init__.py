"""Explain any model's predictions with certified anchors and MeLIME surrogates."""

from limpet import custom, generators, targets
from limpet.anchors.beam import BeamSearch
from limpet.anchors.guided import GuidedSearch
from limpet.anchors.result import Anchor
from limpet.batches.result import Batch, Failure
from limpet.batches.saved import load
from limpet.domain import Domain
from limpet.errors import InputError, ModelOutputError
from limpet.explainer import Explainer
from limpet.image.explainer import ImageExplainer
from limpet.summaries.result import Summary
from limpet.surrogates.counterfactual_result import Counterfactuals
from limpet.surrogates.result import Surrogate
from limpet.tabular.explainer import TabularExplainer
from limpet.text.explainer import TextExplainer
from limpet.views.report import report

__all__ = [
    "Anchor",
    "Batch",
    "BeamSearch",
    "Counterfactuals",
    "Domain",
    "Explainer",
    "Failure",
    "GuidedSearch",
    "ImageExplainer",
    "InputError",
    "ModelOutputError",
    "Summary",
    "Surrogate",
    "TabularExplainer",
    "TextExplainer",
    "custom",
    "generators",
    "load",
    "report",
    "targets",
]

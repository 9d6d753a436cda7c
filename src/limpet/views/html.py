"""Results as HTML that needs no script and no network. Each kind has its template."""

import functools
from collections.abc import Callable
from typing import Any

import jinja2

from limpet.anchors import wording as anchor_wording
from limpet.anchors.result import Anchor
from limpet.batches.result import Batch, Failure
from limpet.summaries import wording as summary_wording
from limpet.summaries.result import Summary
from limpet.surrogates import wording as surrogate_wording
from limpet.surrogates.counterfactual_result import Counterfactuals
from limpet.surrogates.result import Surrogate
from limpet.views import charts, inputs, lettering, overview, passages

TEMPLATES = {
    Anchor: "anchor.html",
    Surrogate: "surrogate.html",
    Counterfactuals: "counterfactuals.html",
    Summary: "summary.html",
    Batch: "batch.html",
}


def as_html(result: Any) -> str:
    """One result as a fragment for a notebook or a page, with styles that reach nothing else."""
    return render("fragment.html", result=result)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def view(result: Any) -> Any:
    """The macros that show a result: `status`, `body` and `samples`."""
    name = next((name for kind, name in TEMPLATES.items() if isinstance(result, kind)), None)
    return _environment().get_template(name or "plain.html").module


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("limpet.views"),
        autoescape=True,
        finalize=lettering.phrase,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        anchor_wording=anchor_wording,
        surrogate_wording=surrogate_wording,
        summary_wording=summary_wording,
        charts=charts,
        overview=overview,
        inputs=inputs,
        passages=passages,
        view=view,
    )
    environment.filters.update(
        clipped=lettering.clipped,
        counted=lettering.counted,
        css="{:.1%}".format,
        direction=lettering.direction,
        figure=surrogate_wording.figure,
        percent=anchor_wording.percent,
        verbatim=lettering.verbatim,
    )
    environment.tests.update(anchor=_is(Anchor), batch=_is(Batch), failure=_is(Failure))
    return environment


def _is(kind: type) -> Callable[[Any], bool]:
    return lambda result: isinstance(result, kind)

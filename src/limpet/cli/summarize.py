"""`limpet summarize`."""

from pathlib import Path
from typing import Literal

from limpet.cli.options import Json, MethodOptions, Model, ModelOptions, Reading, Settings, given
from limpet.cli.output import RESULT_FILES, check_out, save, show
from limpet.cli.subject import load_subject
from limpet.cli.tables import ReadOptions
from limpet.cli.terminal import Answer


def summarize(
    data: Path,
    *,
    k: int = 10,
    method: Literal["anchor", "surrogate"] = "anchor",
    candidates: int | None = None,
    as_json: Json = False,
    out: Path | None = None,
    n_jobs: int = 1,
    model: Model = ModelOptions(),
    settings: Settings = MethodOptions(),
    reading: Reading = ReadOptions(),
) -> Answer:
    """Describe the model with the few rules that together cover most rows.

    Args:
        data: Typical rows, as CSV, TSV, Excel, Parquet or JSON Lines.
        k: Most explanations to pick.
        method: Their kind.
        candidates: Most rows to explain, drawn at random, to pick from; by default 1,000.
        as_json: Print the summary as JSON, and nothing else.
        out: Save the summary as .json, which `check` takes, or as .html.
        n_jobs: The number of processes; -1 takes all cores.
    """
    check_out(out, RESULT_FILES, data, model.path)
    subject = load_subject(data, model, reading)
    (arguments,) = subject.arguments(settings, method)
    arguments |= given(k=k, method=method, candidates=candidates, n_jobs=n_jobs)
    summary = subject.explainer.summarize(subject.many(), **arguments)
    save(summary, out, subject.notes)
    return Answer(show(summary, as_json))

"""`limpet report`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import limpet
from limpet.cli.options import MethodOptions, Model, ModelOptions, Reading, Settings, given
from limpet.cli.output import SAVED_FILES, check_out
from limpet.cli.spelling import row_numbers
from limpet.cli.subject import Subject, load_subject
from limpet.cli.tables import ReadOptions
from limpet.cli.terminal import Answer, for_command_line, tell
from limpet.errors import InputError

METHODS = ("anchor", "surrogate", "counterfactuals")
ROWS_SHOWN = 3


def report(
    *files: Path,
    out: Path,
    rows: str | None = None,
    k: int | None = None,
    candidates: int | None = None,
    n_jobs: int | None = None,
    model: Model = ModelOptions(),
    settings: Settings = MethodOptions(),
    reading: Reading = ReadOptions(),
) -> Answer:
    """Write one HTML page about the model, to hand to a colleague.

    Args:
        files: DATA, with --model. Without it, results that were saved as .json or .jsonl.
        out: The page to write, ending in .html.
        rows: The rows to explain in full, counted from 0: 3,7. By default those of the first rules.
        k: Most rules in the summary; by default 10.
        candidates: Most rows to explain, to pick the rules from; by default 1,000.
        n_jobs: The number of processes; -1 takes all cores.
    """
    check_out(out, (".html",), *files, model.path)
    picking = given(k=k, candidates=candidates, n_jobs=n_jobs)
    saved = files and all(path.suffix.lower() in SAVED_FILES for path in files)
    if model.model and len(files) == 1:
        subject = load_subject(files[0], model, reading)
        title = f"Why {Path(model.model).name} decides as it does on {files[0].name}"
        results = _audit(subject, rows, picking, settings)
        limpet.report(results, out, title=title, notes=subject.notes)
    elif saved and not (rows or picking) and (model, settings) == (ModelOptions(), MethodOptions()):
        limpet.report(map(limpet.load, files), out)
    else:
        raise InputError("Give one DATA file with --model, or else only saved results and --out.")
    tell(f"Wrote {out}.")
    return Answer()


def _audit(
    subject: Subject, rows: str | None, picking: dict[str, Any], settings: MethodOptions
) -> Iterator[Any]:
    """A summary, then each chosen row in all three forms."""
    explainer = subject.explainer
    chosen = rows and row_numbers(rows, len(subject.rows))
    anchor, surrogate, counterfactuals = subject.arguments(settings, *METHODS)
    for options in (surrogate, counterfactuals):  # these two options are the anchors'
        options.pop("generator", None)
        options.pop("target", None)
    summary = explainer.summarize(subject.many(), **picking, **anchor)
    yield summary
    for row in chosen or summary.positions[:ROWS_SHOWN] or [0]:
        x = subject.one(row)
        forms = [explainer.anchor(x, **anchor), explainer.surrogate(x, **surrogate)]
        try:
            forms.append(explainer.counterfactuals(x, **counterfactuals))
        except InputError as error:  # a regression with no --to, or a row that is there already
            tell(f"Row {row} gets no counterfactuals. {for_command_line(error)}")
        yield {f"Row {row}": forms}

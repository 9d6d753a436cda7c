"""`limpet explain`."""

from pathlib import Path
from typing import Literal

from limpet.cli.batch import BATCH_FILES, explain_rows
from limpet.cli.models.loaded import Noun
from limpet.cli.options import Json, MethodOptions, Model, ModelOptions, Reading, Settings, given
from limpet.cli.output import RESULT_FILES, check_out, save, show
from limpet.cli.spelling import row_numbers
from limpet.cli.subject import load_subject, read_image
from limpet.cli.tables import ReadOptions
from limpet.cli.terminal import Answer
from limpet.errors import InputError


def explain(
    data: Path | None = None,
    *,
    row: int | None = None,
    rows: str | None = None,
    text: str | None = None,
    image: Path | None = None,
    method: Literal["anchor", "surrogate", "counterfactuals"] = "anchor",
    as_json: Json = False,
    out: Path | None = None,
    n_jobs: int | None = None,
    reuse: bool = False,
    model: Model = ModelOptions(),
    settings: Settings = MethodOptions(),
    reading: Reading = ReadOptions(),
) -> Answer:
    """Explain the prediction for a row, a text or an image, or for many rows.

    Args:
        data: Typical rows, as CSV, TSV, Excel, Parquet or JSON Lines.
        row: The row of DATA to explain, counted from 0. The header and empty rows do not count.
        rows: Many rows, into --out: all, 0-99 or 3,7. Run it again to resume after a stop.
        text: A text to explain.
        image: An image file to explain.
        method: A rule that is enough, the weights that move it, or the changes that undo it.
        as_json: Print the result as JSON, and nothing else.
        out: Save the result as .json or .html, or those of --rows as .jsonl, .csv or .parquet.
        n_jobs: With --rows, the number of processes; -1 takes all cores.
        reuse: With --rows, give a row an anchor found earlier that covers it. Much faster.
    """
    if len(given(row=row, rows=rows, text=text, image=image)) != 1:
        raise InputError("Say what to explain with one of --row, --rows, --text and --image.")
    batch = given(n_jobs=n_jobs, reuse=reuse or None)
    _check_batch(rows, method, out, as_json, list(batch))
    check_out(out, RESULT_FILES if rows is None else BATCH_FILES, data, model.path, image)
    noun: Noun | None = "image" if image else None if text is None else "text"
    subject = load_subject(data, model, reading, noun)
    (arguments,) = subject.arguments(settings, method)
    if noun:
        x = read_image(image) if image else text
    else:
        numbers = row_numbers(str(row) if rows is None else rows, len(subject.rows))
        if rows is not None and out:
            return explain_rows(subject, numbers, method, arguments | batch, out)
        x = subject.one(numbers[0])
    result = getattr(subject.explainer, method)(x, **arguments)
    save(result, out, subject.notes)
    return Answer(show(result, as_json))


def _check_batch(
    rows: str | None, method: str, out: Path | None, as_json: bool, options: list[str]
) -> None:
    if rows is None:
        if options:
            raise InputError(f"--{options[0].replace('_', '-')} needs --rows. Leave it out.")
    elif out is None or as_json:
        raise InputError("--rows writes to a file. Give --out results.jsonl, and no --json.")
    elif method == "counterfactuals":
        raise InputError("Counterfactuals are found for one row at a time. Give --row.")
    elif "reuse" in options and method != "anchor":
        raise InputError("Only anchors can be reused. Leave out --reuse.")

"""`limpet explain --rows`: many rows into one file, which appears whole or not at all."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from limpet.batches.result import Batch
from limpet.cli.output import write_table
from limpet.cli.subject import Subject
from limpet.cli.terminal import Answer, tell
from limpet.errors import InputError
from limpet.results import BATCH_SUFFIX

BATCH_FILES = (BATCH_SUFFIX, ".csv", ".parquet")


def explain_rows(
    subject: Subject, rows: Sequence[int], method: str, arguments: dict[str, Any], out: Path
) -> Answer:
    """Finished rows wait in a checkpoint beside `out` until every row has its result."""
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    if checkpoint.exists():
        tell(f"Found an unfinished run in {checkpoint}.")
    explain_many = getattr(subject.explainer, f"{method}_many")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* inputs could not be explained")  # said below, by row
        batch = explain_many(subject.many(rows), checkpoint=checkpoint, **arguments)
    failures = batch.failures
    if len(failures) < len(rows):
        _write(Batch(batch, batch.cost, rows), out)
        tell(f"Wrote {out}. {batch!r}.")
    if len(failures) in (0, len(rows)):
        checkpoint.unlink(missing_ok=True)
    if failures:
        position, failure = next(iter(failures.items()))
        raise InputError(
            f"{len(failures):,} of {len(rows):,} rows failed; the same command tries them again. "
            f"The first is row {rows[position]}: {failure.error:.400}"
        )
    return Answer()


def _write(batch: Batch[Any], out: Path) -> None:
    if out.suffix.lower() == BATCH_SUFFIX:
        batch.save(out)
    else:
        write_table(batch.to_frame().reset_index(names="row"), out)

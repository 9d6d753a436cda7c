"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from limpet.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def write_whole(path: PathLike) -> Iterator[Path]:
    """Yield a draft path that replaces `path` only once the block has finished."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it first.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".limpet-") as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)

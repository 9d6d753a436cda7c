"""ONNX files. The library runs the session; this reads which columns it takes."""

from pathlib import Path
from typing import Any

from limpet.cli.models.loaded import LoadedModel, unreadable
from limpet.cli.tables import Features
from limpet.errors import InputError, require


def load_onnx(path: Path) -> LoadedModel:
    runtime = require("onnxruntime", "models")
    with unreadable("an ONNX model"):
        session = runtime.InferenceSession(str(path.resolve()), providers=["CPUExecutionProvider"])
    return LoadedModel(session, _features(session.get_inputs()))


def _features(inputs: list[Any]) -> Features:
    widths = [entry.shape[1] if len(entry.shape) == 2 else 1 for entry in inputs]
    flat = all(len(entry.shape) in (1, 2) for entry in inputs)
    if not flat or (len(inputs) > 1 and set(widths) != {1}):
        shapes = ", ".join(f"{entry.name} {entry.shape}" for entry in inputs)
        raise InputError(
            f"An ONNX model must take one table or one input for each column, not {shapes}. "
            "Wrap it in a function, and give module:function."
        )
    if len(inputs) == 1:
        return Features(count=widths[0] if isinstance(widths[0], int) else None)
    texts: dict[str, list[Any]] = {e.name: [] for e in inputs if e.type == "tensor(string)"}
    return Features([entry.name for entry in inputs], len(inputs), texts, underscored=True)

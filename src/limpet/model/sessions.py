"""Calling an ONNX Runtime session."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from limpet.errors import InputError, require
from limpet.model.estimators import Methods
from limpet.model.outputs import Classes, plain
from limpet.model.reading import Reading

DTYPES = {"float": "float32", "double": "float64", "string": "object"}  # others are NumPy's too


def adapt_session(session: Any) -> tuple[Methods, Reading]:
    """Converters put a classifier's label first and its scores second."""
    first, *others = session.get_outputs()
    run = Session(session)
    if first.type not in ("tensor(int64)", "tensor(string)") or not others:
        return {"answer": run}, Reading()
    labels = scored_classes(_source(session), first.name)
    if labels is None:
        return {"decide": run}, Reading()
    return {"decide": run, "score": partial(run.scores, labels)}, Reading(None, Classes(labels))


@dataclass
class Session:
    """Feeds a batch to a graph that has one input, or one for each column of a frame."""

    session: Any

    def __call__(self, batch: Any, output: int = 0) -> np.ndarray:
        inputs, names = self.session.get_inputs(), [self.session.get_outputs()[output].name]
        parts = [batch] if len(inputs) == 1 else [_column(batch, entry.name) for entry in inputs]
        feed = {entry.name: _tensor(part, entry) for entry, part in zip(inputs, parts)}
        feeds = [feed]
        if inputs[0].shape[:1] == [1]:  # exported from one example, it takes one at a time
            feeds = [{name: rows[[i]] for name, rows in feed.items()} for i in range(len(batch))]
        return np.concatenate([self.session.run(names, each)[0] for each in feeds])

    def scores(self, labels: tuple[Any, ...], batch: Any) -> np.ndarray:
        scores = self(batch, output=1)
        if scores.dtype == object:  # a ZipMap: one dict for each row, in no fixed order
            return np.array([[row[label] for label in labels] for row in scores])
        return scores

    def __getstate__(self) -> tuple[Any, list[str]]:
        return _source(self.session), self.session.get_providers()

    def __setstate__(self, state: tuple[Any, list[str]]) -> None:
        runtime = require("onnxruntime", "models")
        self.session = runtime.InferenceSession(state[0], providers=state[1])


def _source(session: Any) -> bytes | str:
    """The graph or its path. A session has no public way to tell."""
    source: bytes | str = session._model_bytes or session._model_path
    return source


def _column(batch: Any, name: str) -> Any:
    columns = list(getattr(batch, "column_names", getattr(batch, "columns", ())))
    # An exporter writes "_" for the spaces and marks in a column's name.
    found = (
        [name] if name in columns else [c for c in columns if re.sub(r"\W", "_", str(c)) == name]
    )
    if len(found) != 1:
        raise InputError(
            f"The ONNX model has several inputs, and the data has no column for {name!r}. Give a "
            "frame with a column for each input, or wrap the session in a function."
        )
    return batch[found[0]]


def _tensor(part: Any, entry: Any) -> np.ndarray:
    kind = entry.type.removeprefix("tensor(").removesuffix(")")
    values, dtype = np.asarray(part), np.dtype(DTYPES.get(kind, kind))
    try:
        with np.errstate(invalid="ignore"):
            tensor = values.astype(dtype)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The ONNX input {entry.name!r} takes numbers ({error}). Give the data as the model "
            "was trained on it, or export the model with its preprocessing."
        ) from None
    if kind == "string":  # ONNX has no missing text; converters use the empty string
        tensor[pd.isna(tensor)] = ""
    elif dtype.kind in "iub" and (tensor != values).any():
        raise InputError(
            f"The ONNX input {entry.name!r} takes whole numbers, but the data has fractions or "
            "missing values. Mend them, or export the model with a float input."
        )
    rank = len(entry.shape)
    return tensor.reshape(len(tensor), *[-1] * (rank - 1)) if rank in (1, 2) else tensor


def scored_classes(source: bytes | str, label: str) -> tuple[Any, ...] | None:
    """The classes in the order of their probabilities, from the node that picks the label.
    None if the graph gives no probabilities."""
    onnx = require("onnx", "models")
    graph = (onnx.load_from_string if isinstance(source, bytes) else onnx.load)(source).graph
    makers = {output: node for node in graph.node for output in node.output}
    node = makers[label]
    while node.op_type in ("Identity", "Cast", "Reshape") and node.input[0] in makers:
        node = makers[node.input[0]]
    if node.op_type == "ArrayFeatureExtractor":
        tables = (table for table in graph.initializer if table.name == node.input[0])
        return next((plain(onnx.numpy_helper.to_array(table).ravel()) for table in tables), None)
    settings = {entry.name: onnx.helper.get_attribute_value(entry) for entry in node.attribute}
    if _gives_margins(node.op_type, settings):
        return None
    strings = [string.decode() for string in settings.get("classlabels_strings", ())]
    numbers = settings.get("classlabels_int64s") or settings.get("classlabels_ints") or ()
    return tuple(strings or numbers) or None


def _gives_margins(operator: str, settings: dict[str, Any]) -> bool:
    if operator == "SVMClassifier":
        return not settings.get("prob_a")
    return operator == "LinearClassifier" and settings.get("post_transform", b"NONE") == b"NONE"

"""ONNX files, as models on frames."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from limpet.cli.models.loaded import LoadedModel, as_numbers, unreadable
from limpet.cli.tables import Features
from limpet.errors import InputError, require

DTYPES = {"float": "float32", "double": "float64", "string": "object"}  # others are NumPy's too


@dataclass
class Graph:
    """Runs an ONNX file that takes one table, or one input for each column."""

    path: Path

    @cached_property
    def session(self) -> Any:
        runtime = require("onnxruntime", "models")
        with unreadable("an ONNX model"):
            return runtime.InferenceSession(self.path, providers=["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, Path]:
        return {"path": self.path}  # a session cannot be sent to a worker

    def __call__(self, batch: Any, output: int = 0) -> np.ndarray:
        frame, inputs = pd.DataFrame(batch), self.session.get_inputs()
        parts = [frame] if len(inputs) == 1 else [frame[[entry.name]] for entry in inputs]
        feed = {entry.name: _tensor(part, entry) for entry, part in zip(inputs, parts)}
        if inputs[0].shape[0] != 1:
            return self._run(feed, output)
        # Exported from one example, the graph takes one row at a time.
        rows = ({name: tensor[[i]] for name, tensor in feed.items()} for i in range(len(frame)))
        return np.concatenate([self._run(row, output) for row in rows])

    def _run(self, feed: dict[str, np.ndarray], output: int) -> np.ndarray:
        (result,) = self.session.run([self.session.get_outputs()[output].name], feed)
        return np.asarray(result)

    def features(self) -> Features:
        inputs = self.session.get_inputs()
        widths = [entry.shape[1] if len(entry.shape) == 2 else 1 for entry in inputs]
        if any(len(entry.shape) not in (1, 2) for entry in inputs) or (
            len(inputs) > 1 and set(widths) != {1}
        ):
            shapes = ", ".join(f"{entry.name} {entry.shape}" for entry in inputs)
            raise InputError(
                f"An ONNX model must take one table or one input for each column, not {shapes}. "
                "Wrap it in a function, and give module:function."
            )
        if len(inputs) == 1:
            return Features(count=widths[0] if isinstance(widths[0], int) else None)
        texts: dict[str, list[Any]] = {e.name: [] for e in inputs if e.type == "tensor(string)"}
        return Features([entry.name for entry in inputs], len(inputs), texts)


def _tensor(part: pd.DataFrame, entry: Any) -> np.ndarray:
    kind = entry.type.removeprefix("tensor(").removesuffix(")")
    dtype = np.dtype(DTYPES.get(kind, kind))
    if kind == "string":  # ONNX has no missing text; converters use the empty string
        values = part.astype(object).where(part.notna(), "").astype(str).to_numpy()
    else:
        values = np.column_stack([as_numbers(column) for _, column in part.items()])
    if dtype.kind in "iub" and (broken := (values != np.floor(values)).any(axis=0)).any():
        raise InputError(
            f"The model takes whole numbers in column {part.columns[broken.argmax()]!r}, "
            "which has fractions or missing values. Mend them, or export it with a float input."
        )
    return values.astype(dtype).reshape(-1) if len(entry.shape) == 1 else values.astype(dtype)


@dataclass
class Classifier:
    """A graph whose first output is its decision."""

    graph: Graph

    def predict(self, batch: Any) -> np.ndarray:
        return self.graph(batch).reshape(-1)


@dataclass
class ProbabilisticClassifier(Classifier):
    """A classifier whose second output has a probability for each class."""

    classes_: np.ndarray

    def predict_proba(self, batch: Any) -> np.ndarray:
        scores = self.graph(batch, output=1)
        if scores.dtype == object:  # a ZipMap: one dict for each row, in no fixed order
            return np.array([[row[label] for label in self.classes_.tolist()] for row in scores])
        return scores


def load_onnx(path: Path) -> LoadedModel:
    graph = Graph(path.resolve())
    features, (first, *others) = graph.features(), graph.session.get_outputs()
    if first.type not in ("tensor(int64)", "tensor(string)"):
        return LoadedModel(graph, features)
    classes = _scored_classes(path, first.name) if others else None
    model = Classifier(graph) if classes is None else ProbabilisticClassifier(graph, classes)
    return LoadedModel(model, features, "classification")


def _scored_classes(path: Path, label: str) -> np.ndarray | None:
    """The classes in the order of their probabilities, from the node that picks the label."""
    onnx = require("onnx", "models")
    graph = onnx.load(path).graph
    makers = {output: node for node in graph.node for output in node.output}
    node = makers[label]
    while node.op_type in ("Identity", "Cast", "Reshape") and node.input[0] in makers:
        node = makers[node.input[0]]
    if node.op_type == "ArrayFeatureExtractor":
        tables = (table for table in graph.initializer if table.name == node.input[0])
        return next((onnx.numpy_helper.to_array(table).reshape(-1) for table in tables), None)
    settings = {entry.name: onnx.helper.get_attribute_value(entry) for entry in node.attribute}
    if _gives_margins(node.op_type, settings):
        return None
    if strings := settings.get("classlabels_strings"):
        return np.array([string.decode() for string in strings], dtype=object)
    numbers = settings.get("classlabels_int64s") or settings.get("classlabels_ints")
    return np.array(numbers) if numbers else None


def _gives_margins(operator: str, settings: dict[str, Any]) -> bool:
    if operator == "SVMClassifier":
        return not settings.get("prob_a")
    return operator == "LinearClassifier" and settings.get("post_transform", b"NONE") == b"NONE"

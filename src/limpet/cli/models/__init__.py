"""Loading the model that a user names on the command line."""

import importlib
import re
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from limpet.cli.models.boosters import load_lightgbm, load_xgboost
from limpet.cli.models.estimators import describe
from limpet.cli.models.loaded import LoadedModel, unreadable
from limpet.cli.models.onnx import load_onnx
from limpet.cli.models.skops import load_skops
from limpet.errors import InputError, require

__all__ = ["LoadedModel", "load_model"]

PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav"}
ATTRIBUTE = re.compile(r"(?P<module>.+\.py|\w[\w.]*):(?P<attribute>\w[\w.]*)")
# Left to itself, transformers asks the hub for the task, which fails for a folder or offline.
PIPELINE_TASKS = {
    "SequenceClassification": "text-classification",
    "ImageClassification": "image-classification",
}
FORMS = "a skops, ONNX, XGBoost, LightGBM, pickle or joblib file, module:attribute or hf:NAME"


def load_model(name: str, *, trust: bool = False) -> LoadedModel:
    """Load a model file, `module:attribute` or `hf:NAME`. Only `trust` lets a file run code."""
    try:
        if Path(name).is_file():
            return _load_file(Path(name), trust)
        if name.startswith("hf:"):
            return _load_pipeline(name.removeprefix("hf:"))
        if found := ATTRIBUTE.fullmatch(name):
            return describe(_import(found["module"], found["attribute"]))
        raise InputError(f"There is no such file. A model is {FORMS}.")
    except (InputError, OSError) as error:
        raise InputError(f"{name}: {error}") from error


def _load_file(path: Path, trust: bool) -> LoadedModel:
    # Boosters and pickles are saved under any name, so their first bytes tell them apart.
    with path.open("rb") as file:
        start = file.read(4)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if start == b"tree":
        return load_lightgbm(path)
    if start.startswith(b"{"):
        return load_xgboost(path)
    if start.startswith(b"\x80") or suffixes & PICKLE_SUFFIXES:
        return describe(_unpickle(path, trust))
    if ".skops" in suffixes:
        return describe(load_skops(path, trust))
    if path.suffix.lower() == ".py":
        raise InputError(f"Say which object of the file is the model, as in {path}:model.")
    if ".onnx" in suffixes:
        return load_onnx(path)
    raise InputError(f"This is not a model that limpet reads. A model is {FORMS}.")


def _unpickle(path: Path, trust: bool) -> Any:
    if not trust:
        raise InputError(
            "A pickle or joblib file can run any code on this computer as it loads. "
            "If you trust whoever made this one, add --trust."
        )
    import joblib

    with unreadable("a pickle"):
        return joblib.load(path)


def _import(module: str, attribute: str) -> Any:
    """Import from the current folder, as `python -m` would, or from the named file's."""
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    with unreadable("a model in a Python module"):
        return reduce(getattr, attribute.split("."), importlib.import_module(module))


def _load_pipeline(name: str) -> LoadedModel:
    transformers = require("transformers", "hf")
    with unreadable("a transformers pipeline"):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        head = (config.architectures or [""])[0].rpartition("For")[2]
        task = PIPELINE_TASKS.get(head)
        pipeline = transformers.pipeline(task, model=name, trust_remote_code=False)
    return LoadedModel(pipeline, reads="image" if pipeline.tokenizer is None else "text")

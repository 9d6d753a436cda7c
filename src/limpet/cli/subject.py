"""What a command explains: the user's model and data, loaded and joined in an explainer."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import limpet
from limpet.cli.models import load_model
from limpet.cli.models.loaded import LoadedModel, Noun
from limpet.cli.options import ClaimOptions, ModelOptions, given
from limpet.cli.spelling import construct, literal
from limpet.cli.tables import Features, ReadOptions, Table, read_table
from limpet.cli.tables.names import loose
from limpet.cli.terminal import tell
from limpet.errors import InputError, require
from limpet.model.outputs import on_threshold

KINDS: dict[str, dict[str, Any]] = {
    "generator": {
        name: getattr(limpet.generators, name)
        for name in limpet.generators.__all__
        if name != "Generator"
    },
    "target": {
        name: getattr(limpet.targets, name) for name in ("Within", "Between", "Contains", "Label")
    },
    "search": {"GuidedSearch": limpet.GuidedSearch, "BeamSearch": limpet.BeamSearch},
}
ONLY_FOR: dict[str, Noun] = {
    "categorical": "row",
    "groups": "row",
    "corpus": "text",
    "units": "text",
}
HOW_TO_GIVE: dict[Noun, str] = {
    "row": "DATA and --row",
    "text": "--text, or name the column of DATA that holds the texts with --corpus",
    "image": "--image",
}


@dataclass(frozen=True)
class Subject:
    """An explainer, with the rows or texts of DATA, if there is any, and the model as loaded."""

    explainer: limpet.Explainer
    data: pd.DataFrame | pd.Series | None
    model: Any
    notes: Sequence[str] = ()
    """On how DATA was read."""

    @property
    def rows(self) -> pd.DataFrame | pd.Series:
        if self.data is None:
            raise InputError("Give DATA, the file that holds the rows.")
        return self.data

    def many(self, numbers: Sequence[int] | None = None) -> Any:
        chosen = self.rows if numbers is None else self.rows.iloc[list(numbers)]
        return chosen if chosen.ndim == 2 else chosen.tolist()

    def one(self, number: int) -> Any:
        """A row stays a table, so that each column keeps its type."""
        return self.many([number]) if self.rows.ndim == 2 else self.rows.iloc[number]

    def arguments(self, options: ClaimOptions, *methods: str) -> list[dict[str, Any]]:
        """For each of the explainer's `methods`, the options that it takes, in its own types."""
        takes = [inspect.signature(getattr(self.explainer, name)).parameters for name in methods]
        chosen = {name: self._read(name, value) for name, value in given(**asdict(options)).items()}
        if unused := sorted(set(chosen).difference(*takes)):
            option = unused[0].replace("_", "-")
            raise InputError(f"--{option} does not apply to --method {methods[0]}. Leave it out.")
        return [{name: chosen[name] for name in chosen if name in names} for names in takes]

    def _read(self, option: str, value: Any) -> Any:
        if option in KINDS:
            return construct(f"--{option}", value, KINDS[option])
        if option in ("label", "to"):
            return self.label(value)
        if option == "ranges":
            return _by_feature("--ranges", value, self.data)
        if option in ("frozen", "vary"):
            return [_feature(name, self.data) for name in value]
        return value

    def label(self, text: str) -> Any:
        """The class that is printed as `text`, in the model's own type."""
        known = {str(label): label for label in getattr(self.model, "classes_", ())}
        return known.get(text, literal(text))


def load_subject(
    data: Path | None,
    options: ModelOptions,
    reading: ReadOptions,
    noun: Noun | None = None,
    like: Any = None,
) -> Subject:
    """Load the model, and DATA as that model takes it. `like` is the schema of a saved result,
    which says what its categories and units were."""
    noun = noun or ("text" if options.corpus else "row")
    _check_inputs(data, options, noun)
    if options.model is None:
        raise InputError("Give the model with --model: a file, module:attribute or hf:NAME.")
    loaded = load_model(options.model, trust=options.trust)
    _check_kind(loaded, noun)
    _tell_classes(getattr(loaded.model, "classes_", ()), options)
    shared = given(
        class_names=options.class_names,
        task=options.task or loaded.task,
        threshold=options.threshold,
        random_state=options.random_state,
        batch_size=options.batch_size,
        progress=options.progress,
    )
    if noun == "image":
        return Subject(limpet.ImageExplainer(loaded.model, **shared), None, loaded.model)
    if noun == "row" and data:
        table = _read(data, reading, loaded.features)
        frame = table.frame
        codes = [field.name for field in like.fields if field.type == "category"] if like else []
        # A column that the model encodes as a category is one, even if it holds numbers.
        named = [
            *options.categorical,
            *loaded.features.categories,
            *filter(frame.__contains__, codes),
        ]
        shared["categorical"] = list(dict.fromkeys(_feature(name, frame) for name in named))
        shared["groups"] = options.groups and _by_feature("--groups", options.groups, frame)
        explainer = limpet.TabularExplainer(loaded.model, frame, **shared)
        return Subject(explainer, frame, loaded.model, table.notes)
    texts = _read_texts(data, reading, options.corpus) if data and options.corpus else None
    corpus = None if texts is None else texts.tolist()
    shared |= given(units=options.units or (like and like.split))
    return Subject(limpet.TextExplainer(loaded.model, corpus, **shared), texts, loaded.model)


def _check_inputs(data: Path | None, options: ModelOptions, noun: Noun) -> None:
    for name, suited in ONLY_FOR.items():
        if getattr(options, name) and noun != suited:
            raise InputError(f"--{name} is for {suited}s, not {noun}s. Leave it out.")
    if data is None and (noun == "row" or options.corpus):
        raise InputError("Give DATA, a table of typical rows, such as the training data.")
    if data and noun == "text" and not options.corpus:
        raise InputError(f"Name the column of {data} that holds the texts, with --corpus.")
    if data and noun == "image":
        raise InputError(f"An image is explained on its own. Leave out {data}.")


def _check_kind(loaded: LoadedModel, noun: Noun) -> None:
    reads = loaded.reads or ("row" if len(loaded.features.names) > 1 else noun)
    if reads != noun:
        raise InputError(f"This model takes {reads}s, not {noun}s. Give {HOW_TO_GIVE[reads]}.")


def _tell_classes(labels: Sequence[Any], options: ModelOptions) -> None:
    """Both options go by the model's order of classes, which a user cannot see in its file."""
    names = options.class_names or tuple(map(str, labels))
    if options.class_names and len(names) == len(labels):
        tell(f"Classes: {', '.join(f'{label} is {name}' for label, name in zip(labels, names))}.")
    if options.threshold is not None and len(names) == 2:
        tell(on_threshold(names[1], options.threshold))


def _read(path: Path, reading: ReadOptions, features: Features) -> Table:
    table = read_table(path, reading, features)
    for note in table.notes:
        tell(note)
    return table


def _read_texts(path: Path, reading: ReadOptions, column: str) -> pd.Series:
    frame = _read(path, replace(reading, text_columns=(column,)), Features([column])).frame
    return frame[column].fillna("")


def _feature(name: Any, data: Any) -> Any:
    """A column in the model's spelling, or a text's or image's unit by its number or word."""
    if not isinstance(data, pd.DataFrame):
        return int(name) if str(name).isdecimal() else name
    alike = [column for column in data.columns if loose(column) == loose(name)]
    return alike[0] if len(alike) == 1 else name


def _by_feature(option: str, text: str, data: Any) -> dict[Any, Any]:
    if not isinstance(mapping := literal(text), Mapping):
        raise InputError(f"{option} takes a mapping, as --help shows, not {text!r}.")
    return {_feature(name, data): value for name, value in mapping.items()}


def read_image(path: Path) -> np.ndarray:
    """The pixels as a viewer shows them: upright, and grey or RGB."""
    pillow, operations = require("PIL.Image", "image"), require("PIL.ImageOps", "image")
    with pillow.open(path) as stored:
        image = operations.exif_transpose(stored)
        grey = image.mode in ("L", "I", "I;16", "F")
        return np.array(image if grey else image.convert("RGB"))

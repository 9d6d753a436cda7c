"""The user's table reaches the model as it is, and a wrong one gets a clear error."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import limpet
from limpet import InputError, TabularExplainer

LIBRARIES = {
    "pandas": lambda frame: frame,
    "pandas objects": lambda frame: frame.astype({"colour": object, "id": object}),
    "pandas on arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
}


def old_nurse(batch):
    frame = batch if isinstance(batch, pd.DataFrame) else batch.to_pandas()
    return ((frame["age"] > 50) & (frame["job"] == "nurse")).to_numpy(bool)


def dtypes(table):
    return list(table.dtypes.items()) if isinstance(table, pd.DataFrame) else table.schema


def first_old_nurse(people):
    return int(old_nurse(people).argmax())


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_model_gets_the_same_type_columns_and_dtypes(people, library):
    data, batches = LIBRARIES[library](people), []
    explainer = TabularExplainer(lambda batch: batches.append(batch) or old_nurse(batch), data)
    assert not batches
    row = first_old_nurse(people)
    anchor = explainer.anchor(data[row : row + 1])
    for table in [*batches, anchor.examples]:
        assert type(table) is type(data)
        assert dtypes(table) == dtypes(data)
    assert batches[0].equals(
        data[row : row + 1].reset_index(drop=True) if "pandas" in library else data[row : row + 1]
    )


def test_one_seed_gives_one_rule_in_every_library(people):
    row, found = first_old_nurse(people), []
    for convert in LIBRARIES.values():
        data = convert(people)
        anchor = TabularExplainer(old_nurse, data).anchor(data[row : row + 1])
        found.append((anchor.to_dict()["conditions"], anchor.precision, anchor.draws))
    assert [c["feature"] for c in found[0][0]] == ["age", "job"]
    assert all(each == found[0] for each in found)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint8", "bool", "U5", "object"])
def test_an_array_keeps_its_dtype(dtype):
    data, seen = np.random.default_rng(0).integers(0, 2, (300, 3)).astype(dtype), set()

    def model(batch):
        seen.add(batch.dtype.kind if dtype == "U5" else batch.dtype)
        return batch[:, 1] == data[0, 1]

    anchor = TabularExplainer(model, data).anchor(data[0])
    assert seen == {"U" if dtype == "U5" else data.dtype}
    assert anchor.certified
    assert [c.feature for c in anchor.conditions] == ["x1"]


def test_a_row_may_come_in_any_form(people):
    data = people[["age", "job", "income"]]
    explainer, row = TabularExplainer(old_nurse, data), data.iloc[first_old_nurse(people)]
    forms = [row.to_dict(), row[::-1], row.to_frame().T, list(row), row.to_numpy()]
    assert all(explainer.anchor(form) == explainer.anchor(row) for form in forms)


def test_ids_and_free_text_reach_the_model_intact_and_are_never_a_condition(people):
    def model(batch):
        assert set(batch["id"]) <= {*people["id"], "new"}
        assert set(batch["serial"]) <= set(people["serial"])
        return batch["id"] == "new"

    anchor = TabularExplainer(model, people).anchor(people.iloc[0].to_dict() | {"id": "new"})
    assert anchor.status == "not_reached"
    assert "No condition can be on 'id', 'serial'" in str(anchor)
    assert not {"id", "serial"} & {c.feature for c in anchor.conditions}


def test_a_value_that_the_dtype_cannot_hold_is_not_changed(people):
    data, first = people[["age", "job"]], []
    explainer = TabularExplainer(lambda b: first.append(b) or b["age"].isna(), data)
    assert "age is missing" in str(explainer.anchor({"age": np.nan, "job": "cook"}))
    first.clear()
    explainer.anchor({"age": 30.5, "job": "pilot"})
    assert first[0].iloc[0].tolist() == [30.5, "pilot"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.empty((0, 3)), {}, "empty"),
        (pd.DataFrame(), {}, "empty"),
        (np.zeros((50, 6, 2)), {}, "custom domains"),
        (np.zeros(5), {}, "reshape"),
        (pd.Series([1, 2]), {}, "to_frame"),
        (len, {}, "swapped"),
        (None, {}, "means and counts"),
        (scipy.sparse.random(100, 50_000, 1e-4), {}, "TextExplainer"),
        (np.zeros((2, 20_000)), {}, "limits are 10,000 columns"),
        (np.eye(3), {"feature_names": ["a", "b"]}, "2 names, but the data has 3"),
        (np.eye(3), {"feature_names": ["a", "b", "a"]}, "named 'a'"),
        (np.eye(3), {"categorical": ["colour"]}, "does not have"),
        (np.ones((3, 3)), {"groups": {"pet": [0, 1]}}, "not one-hot"),
        (np.eye(3), {"groups": {"a": [0, 1], "b": [1, 2]}}, "one group only"),
    ],
)
def test_bad_data_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        TabularExplainer(len, data, **options)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"age": 30}, "lacks the columns 'job'"),
        ({"age": 30, "job": "cook", "label": 1}, "does not: 'label'"),
        (0, "the row itself"),
        ([30], "has 1 columns, but the data has 2"),
        (["cook", 30], "'age' holds numbers"),
        ([30, 2], "'job' holds values such as"),
        ([[30, "cook"], [40, "cook"]], "anchor_many"),
    ],
)
def test_a_bad_row_is_refused(people, x, message):
    with pytest.raises(InputError, match=message):
        TabularExplainer(old_nurse, people[["age", "job"]]).anchor(x)


def test_a_generator_for_another_domain_or_method_is_refused(people):
    explainer = TabularExplainer(old_nurse, people)
    with pytest.raises(InputError, match="not on tables"):
        explainer.anchor(people.iloc[0], generator=limpet.generators.Mask())
    with pytest.raises(InputError, match="cannot make anchors"):
        explainer.anchor(people.iloc[0], generator=limpet.generators.Gaussian())

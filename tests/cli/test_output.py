import csv

import numpy as np
import pandas as pd
import pytest

from limpet.cli.output import write_table
from limpet.errors import InputError

RESULTS = pd.DataFrame(
    {
        "=name": ["=1+1", " @SUM(A1)", "age ≤ 3;=2", None],
        "weight": [-0.5, np.nan, 1 / 3, 2.0],
        "row": [0, 1, 2, 3],
    }
)


def test_csv_cells_are_never_formulas_and_numbers_stay_numbers(tmp_path):
    write_table(RESULTS, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert rows == [
        ["'=name", "weight", "row"],
        ["'=1+1", -0.5, 0],
        ["' @SUM(A1)", "", 1],
        ["age ≤ 3;=2", 1 / 3, 2],
        ["", 2, 3],
    ]


def test_parquet_holds_the_values_as_they_are(tmp_path):
    write_table(RESULTS, tmp_path / "it's.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "it's.parquet"), RESULTS)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    class Unprintable:
        def __str__(self):
            raise RuntimeError

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(RuntimeError):
        write_table(pd.DataFrame({"a": ["x", Unprintable()]}), path)
    with pytest.raises(InputError, match=r"\.csv or \.parquet"):
        write_table(RESULTS, tmp_path / "out.xls")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"

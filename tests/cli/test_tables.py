"""A file as people save it gives the clean file's frame, or an error that names the fix."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from limpet.cli.tables import Features, ReadOptions, read_table
from limpet.errors import InputError

DATA = Path(__file__).parents[3] / "shared" / "data"
HEADER = "zip,joined,income,rooms,member,city\n"
ROWS = (
    '01234,2024-01-15,52000.5,3,true,"Paris, TX"\n'
    "90210,2024-02-01,,4,false,Zürich\n"
    "00501,2023-12-31,-1234.25,12,true,\n"
)
CLEAN = HEADER + ROWS
SEMICOLONS = CLEAN.replace(",", ";").replace("Paris;", "Paris,")
EXPECTED = pd.DataFrame(
    {
        "zip": ["01234", "90210", "00501"],
        "joined": [pd.Timestamp(day) for day in ("2024-01-15", "2024-02-01", "2023-12-31")],
        "income": [52000.5, np.nan, -1234.25],
        "rooms": [3, 4, 12],
        "member": [True, False, True],
        "city": ["Paris, TX", "Zürich", np.nan],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(content, features=None, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options), features)

    return read


def dated(*days):
    text = CLEAN
    for iso, day in zip(("2024-01-15", "2024-02-01", "2023-12-31"), days):
        text = text.replace(iso, day)
    return text


SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": SEMICOLONS.replace(";", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands": SEMICOLONS.replace("52000.5", "52.000,5").replace("-1234.25", "−1 234,25"),
    "title": "Members, 2024\n\n" + CLEAN,
    "padded title": "Members,,,,,\nExported,today,,,,\n,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": HEADER + "\n,,,,,\n   \n,,-,-,,\n" + ROWS + ",,,,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "padded cells": CLEAN.replace(",", " , ").replace("Paris ,  ", "Paris, "),
    "NA": CLEAN.replace(",,4", ",NA,4"),
    "12.0": CLEAN.replace(",12,", ",12.0,"),
    "TRUE": CLEAN.replace("true", "TRUE"),
    "loose accents": CLEAN.replace("ü", "u\u0308"),
    "day first": dated("15/01/2024", "01/02/2024", "31/12/2023"),
    "month first": dated("1/15/2024", "2/1/2024", "12/31/2023"),
    "month names": dated("15 Jan 2024", '"February 1, 2024"', "31-Dec-2023"),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_frame(read, form):
    assert_frame_equal(read(SAVED[form]).frame, EXPECTED)


@pytest.mark.parametrize(
    ("content", "message", "options", "values"),
    [
        ("a;b\n1.234;x\n", "Row 2.*'1.234'.*--decimal", {"decimal": ","}, [1234]),
        ("a;b\n1,234;x\n", "'1,234'.*--decimal", {"decimal": ","}, [1.234]),
        ('a,b\n"1,234",x\n', "'1,234'.*--decimal", {"decimal": "."}, [1234]),
        ("a;b\n1,5;2.5\n7;8\n", "'1,5'.*--decimal", {"text_columns": ("a",)}, ["1,5", "7"]),
        (
            "a,b\n01/02/2024,x\n",
            "'01/02/2024'.*--date-format",
            {"date_format": "%d/%m/%Y"},
            [pd.Timestamp("2024-02-01")],
        ),
        (
            "a,b\n01/02/2024 10:30,x\n",
            "--date-format",
            {"date_format": "%m/%d/%Y"},
            [pd.Timestamp("2024-01-02 10:30")],
        ),
        (
            "a,b\n31/01/24,x\n",
            "short year",
            {"date_format": "%d/%m/%y"},
            [pd.Timestamp("2024-01-31")],
        ),
        ("a,b\nNA,1\nDE,2\n", "'NA'.*--missing NA", {"missing": ("NA",)}, [np.nan, "DE"]),
        ("a,b\nNone,1\nMild,2\n", "--text-columns 'a'", {"text_columns": ("A",)}, ["None", "Mild"]),
        ("a,b\nNA,1\nDE,2\n", "--missing", {"missing": ("",)}, ["NA", "DE"]),
        ("a\n1.5\n2\n#REF!\n", "Row 4.*'#REF!'", {"missing": ("#REF!",)}, [1.5, 2, np.nan]),
        ("a,b\né,1\n".encode("cp1252"), "not UTF-8.*--encoding", {"encoding": "cp1252"}, ["é"]),
        ("a,b\né,1\n".encode("utf-16"), "not UTF-8.*--encoding", {"encoding": "utf-16"}, ["é"]),
        ("a,b\n1,2\n3\n4,5\n", "Row 3 has 1 .*--skip-rows 3", {"skip_rows": (3,)}, [1, 4]),
        ("a,b\n1,2\n3,4,\n4,5\n", "Row 3 has 3 ", {"skip_rows": (3,)}, [1, 4]),
        ("a,b\nx,1\ny,2\nTotal,3\n", "totals.*--skip-rows 4", {"skip_rows": (4,)}, ["x", "y"]),
        ("a,b,c\n,,kg\nx,y,1\nz,w,2\n", "Row 2", {"skip_rows": (2,)}, ["x", "z"]),
        ("39,x\n50,y\n", "--header-row 0", {"header_row": 0}, [39, 50]),
        ("a;b,c\nx;y,z\n", "--separator", {"separator": ";"}, ["x"]),
    ],
)
def test_doubt_names_the_option_that_settles_it(read, content, message, options, values):
    with pytest.raises(InputError, match=message):
        read(content)
    column = read(content, **options).frame.iloc[:, 0]
    assert column.equals(pd.Series(values))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "data.csv", "no rows"),
        ("a,b\n", "data.csv", "no rows below"),
        ('a,b\n1,"x\n2,y\n', "data.csv", "Row 2 has a quotation mark"),
        ("a,b\nr1,1,2\nr2,3,4\n", "data.csv", "Row 2 has 3 cells"),
        ("a,a\n1,2\n", "data.csv", "Several columns"),
        ("a,b\n$1.50,x\n$2.00,y\n", "data.csv", "not a plain number"),
        ("a;b\n1,5;x\n2.5;y\n", "data.csv", "decimal mark"),
        ("a\n13/01/2024\n01/13/2024\n", "data.csv", "order of day and month"),
        ("a\n2024-01-01\n2024-01-02\nsoon\n", "data.csv", "Row 4.*not a date"),
        ("a\n2024-01-01 10:00Z\n2024-01-02 10:00\n", "data.csv", "time zone"),
        ("a,b\n1,2\n".encode("utf-16-le"), "data.csv", "--encoding"),
        ('{"a": 1}\n[2]\n', "data.jsonl", "Row 2 is not a JSON object"),
        ('{"a": [1]}\n', "data.jsonl", "lists or objects"),
        ("a,b\n", "data.xlsx", "not a readable workbook"),
        ("a,b\n", "data.parquet", "not a readable Parquet"),
        ("a,b\n", "data.pdf", "Save the table as"),
    ],
)
def test_broken_files_are_refused(read, content, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(content, name=name)


def test_other_columns_show_the_decimal_mark(read):
    assert read("a;b\n1.234;0,5\n").frame["a"][0] == 1234
    assert read("a;b\n1.234;0.5\n").frame["a"][0] == 1.234
    assert read("a,b\n1.234,x\n").frame["a"][0] == 1.234


def test_long_codes_keep_their_digits(read):
    assert read("a\n12345678901234567891\n").frame["a"][0] == "12345678901234567891"


def test_a_workbook_with_a_title_and_a_second_sheet(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(columns=["Members"]).to_excel(book, sheet_name="Data", index=False)
        EXPECTED.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        pd.DataFrame({"note": ["hello"]}).to_excel(book, sheet_name="Notes")
    with pytest.raises(InputError, match="--sheet: 'Data', 'Notes'"):
        read_table(path)
    table = read_table(path, ReadOptions(sheet="Data"))
    assert_frame_equal(table.frame, EXPECTED)
    assert table.notes == ["Took row 3 as the header, and left out what is above it."]
    assert_frame_equal(read_table(path, features=Features(list(EXPECTED))).frame, EXPECTED)


def test_an_error_in_a_workbook_is_not_read_as_missing(tmp_path):
    pd.DataFrame({"a": [1, "#DIV/0!", 3, 4], "b": 1}).to_excel(tmp_path / "data.xlsx", index=False)
    with pytest.raises(InputError, match="#DIV/0!"):
        read_table(tmp_path / "data.xlsx")


def test_parquet_keeps_its_types(tmp_path):
    frame = EXPECTED.assign(zip=["12", "NA", " 7"], rooms=[3.0, 4.0, 12.0])
    frame.to_parquet(tmp_path / "data [1].parquet")
    assert_frame_equal(read_table(tmp_path / "data [1].parquet").frame, frame)


def test_json_lines_with_absent_keys(read):
    records = [row.dropna().to_dict() for _, row in EXPECTED.iterrows()]
    text = "\r\n\r\n".join(json.dumps(record, default=str) for record in records)
    assert_frame_equal(read(text, name="data.jsonl").frame, EXPECTED)


def test_columns_match_by_name_and_extra_ones_are_not_read(read):
    table = read("id, HOME DEST ,when,Age\n7,Oslo,01/02/2024,31\n", Features(["age", "home.dest"]))
    assert table.frame.to_dict("list") == {"age": [31], "home.dest": ["Oslo"]}
    assert table.notes == ["Left out columns that the model does not take: 'id', 'when'."]


def test_the_exact_name_wins_and_equal_rivals_are_refused(read):
    assert read("X,x\n1,2\n", Features(["x", "X"])).frame.to_dict("list") == {"x": [2], "X": [1]}
    with pytest.raises(InputError, match="could be 'age': 'Age', 'AGE'"):
        read("Age,AGE\n1,2\n", Features(["age"]))


def test_a_missing_column_is_named_and_another_can_stand_in(read):
    content, features = "incom,age\n1,2\n", Features(["age", "income"])
    with pytest.raises(InputError, match=r"no column 'income'\. Is 'incom' meant"):
        read(content, features)
    frame = read(content, features, columns=("age", "incom")).frame
    assert frame.to_dict("list") == {"age": [2], "income": [1]}
    with pytest.raises(InputError, match="'age' where the model takes 'income'"):
        read(content, features, columns=("incom", "Age"))


def test_a_model_without_names(read):
    content = "a,b,label\n1,2,3\n"
    assert "in their order: 'a', 'b', 'label'" in read(content, Features(count=3)).notes[0]
    with pytest.raises(InputError, match=r"takes 2 columns, not 3.*--columns"):
        read(content, Features(count=2))
    assert list(read(content, Features(count=2), columns=("B", "a")).frame) == ["b", "a"]


def test_the_models_categories_settle_spelling_and_type(read):
    known = {"land": ["NA", "DE"], "sex": [" Male"], "kids": ["1", "3+"], "zip": [501, 1234]}
    table = read(
        "land,sex,kids,zip\nNA,male,1,00501\nde,NA,1,01234\nFR,MALE,3+,00501\n",
        Features(list(known), categories=known),
    )
    expected = {
        "land": ["NA", "DE", "FR"],
        "sex": [" Male", np.nan, " Male"],
        "kids": ["1", "1", "3+"],
        "zip": [501, 1234, 501],
    }
    assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert table.notes == ["Column 'land' has values that the model does not know: 'FR'."]


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the public data in ../shared/data")
@pytest.mark.parametrize(
    ("file", "separator", "rows"),
    [("titanic/titanic3.csv", ",", 1309), ("bank-marketing/bank-additional.csv", ";", 4119)],
)
def test_public_data_reads_as_it_is(file, separator, rows):
    expected = pd.read_csv(DATA / file, sep=separator).dropna(how="all")
    expected = expected.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    frame = read_table(DATA / file).frame
    assert len(frame) == rows
    assert_frame_equal(frame, expected, check_dtype=False)


def test_a_stray_full_stop_does_not_make_another_category(read):
    features = Features(["job"], categories={"job": ["nurse", "admin.", "A", "A."]})
    frame = read("id,job\n1,Nurse.\n2,admin\n3,A.\n4,A\n", features).frame
    assert frame["job"].tolist() == ["nurse", "admin.", "A.", "A"]


def test_an_empty_column_keeps_the_type_that_the_model_takes(read):
    features = Features(["job", "age"], categories={"job": ["nurse"]})
    table = read("id,job,age\n1,,\n2,,\n", features)
    assert table.frame.dtypes.tolist() == [object, float]
    assert "Column 'job' is empty." in table.notes

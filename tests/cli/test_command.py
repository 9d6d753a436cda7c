"""The command, as people run it on their files."""

import io
import json
import subprocess
import sys
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import limpet
from limpet.cli.app import run

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "income": RNG.integers(10, 100, 200),
        "home": RNG.choice(["rent", "=own"], 200),
        "zone": RNG.choice([10, 20, 30], 200),
    }
)
MODELS = """
import os, sys
from pathlib import Path
import numpy as np

def rich(rows):
    return np.where(rows["income"] > 50, "yes", "no")

def poor(rows):
    return np.where(rows["income"] > 50, "no", "yes")

def chance(rows):
    return rows["income"] / 100

def noisy(rows):
    print("from Python")
    os.write(1, b"from below it")
    return rich(rows)

def fragile(rows):
    if ((rows["income"] == 1000) & (rows["zone"] == 99)).any():
        raise ValueError("no such zone\\nand more")
    return rich(rows)

sent, stop_at = 0, None

def counted(rows):
    global sent
    sent += len(rows)
    if stop_at and sent > stop_at:
        raise KeyboardInterrupt
    return rich(rows)

def quits(rows):
    sys.exit(0)

def cold(texts):
    return ["cold" in text.split() for text in texts]

def bright(images):
    return images[:, :8, :8].mean(axis=(1, 2, 3)) > 200
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "users.py").write_text(MODELS)
    DATA.to_csv("data.csv", index=False)
    yield tmp_path
    sys.modules.pop("users", None)


@pytest.fixture
def cli(capsys):
    def cli(line, *more, code=0):
        out = io.StringIO()
        exit = run([*line.split(), *more], out)
        said = SimpleNamespace(out=out.getvalue(), err=capsys.readouterr().err)
        assert exit == code, said
        return said

    return cli


@pytest.fixture
def pipeline():
    encode = make_column_transformer((OneHotEncoder(), ["home", "zone"]), remainder="passthrough")
    model = make_pipeline(encode, LogisticRegression(max_iter=500))
    joblib.dump(model.fit(DATA, (DATA.income + DATA.zone > 70).astype(int)), "model.pkl")
    return model


def restored(text):
    return limpet.results.restore(text, "The output")


def test_the_demo_prints_a_short_certified_rule(cli):
    out = cli("demo").out
    assert "Certified: holds" in out
    assert out.count("\nAND ") <= 2


@pytest.mark.parametrize("command", ["", "explain", "summarize", "check", "report"])
def test_help(cli, command):
    assert f"Usage: limpet {command}" in cli(f"{command} --help").out


@pytest.mark.parametrize(
    ("method", "words", "options"),
    [
        (
            "anchor",
            "--precision 0.9 --generator KDE(bandwidth=0.2) --max-conditions 2 --budget 9000",
            {
                "precision": 0.9,
                "generator": limpet.generators.KDE(0.2),
                "max_conditions": 2,
                "budget": 9000,
            },
        ),
        ("surrogate", "--label 1 --max-features 2", {"label": 1, "max_features": 2}),
        (
            "counterfactuals",
            "--n 2 --frozen HOME --ranges {'Income':(20,90)}",
            {"n": 2, "frozen": ["home"], "ranges": {"income": (20, 90)}},
        ),
    ],
)
def test_the_command_gives_the_librarys_result(cli, pipeline, method, words, options):
    DATA.assign(id=1).iloc[:, ::-1].rename(columns=str.upper).to_csv("saved.csv.gz", sep=";")
    shared = "--model model.pkl --trust --threshold 0.3 --class-names no,yes --json --out one.json"
    said = cli(f"explain saved.csv.gz --row 3 --method {method} {shared} {words}")
    explainer = limpet.TabularExplainer(
        pipeline, DATA, threshold=0.3, class_names=["no", "yes"], categorical=["zone"]
    )
    expected = getattr(explainer, method)(DATA.iloc[[3]], **options)
    assert restored(said.out) == limpet.load("one.json") == expected
    assert "'ID'" in said.err
    assert "0 is no, 1 is yes" in said.err and "predicts yes wherever" in said.err


def test_json_is_alone_on_standard_output_whatever_the_model_prints():
    words = ["explain", "data.csv", "--model", "users:noisy", "--row", "0", "--json"]
    done = subprocess.run([sys.executable, "-m", "limpet", *words], capture_output=True, check=True)
    assert restored(done.stdout).certified
    assert b"from Python" in done.stderr and b"from below it" in done.stderr


def test_a_text_and_a_corpus(cli):
    out = cli("explain --model users:cold --json --out rule.json --text", "the soup was cold").out
    assert json.loads(out)["conditions"] == [{"position": 3, "text": "cold"}]
    cli("check rule.json --model users:cold")
    pd.DataFrame({"id": [1, 2], "Review": ["so cold", "NA"]}).to_csv("texts.csv", index=False)
    cli("explain texts.csv --corpus review --model users:cold --rows all --out all.csv")
    assert pd.read_csv("all.csv")["prediction"].tolist() == [True, False]


def test_a_model_given_the_wrong_kind_of_input(cli, pipeline):
    reader = make_pipeline(TfidfVectorizer(), LogisticRegression())
    joblib.dump(reader.fit(["so cold", "so good"], [0, 1]), "reader.pkl")
    assert "--corpus" in cli("explain data.csv --row 0 --model reader.pkl --trust", code=2).err
    assert "takes rows" in cli("explain --text cold --model model.pkl --trust", code=2).err


@pytest.mark.parametrize("lowest", [10, 0])
def test_a_code_that_lost_its_zeros_and_one_that_the_model_lacks(cli, folder, lowest):
    zones = DATA.zone.replace(10, lowest)
    coded = DATA.assign(zone=zones.map("{:04}".format))
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["zone"]))
    joblib.dump(make_pipeline(encode, LogisticRegression()).fit(coded, DATA.zone > 10), "m.pkl")
    DATA.assign(zone=[*zones[:-1], 99]).to_csv("data.csv", index=False)
    row = int(DATA.zone.idxmin())
    said = cli(f"explain data.csv --model m.pkl --trust --row {row} --out a.html")
    assert f"zone is {lowest:04}" in said.out and "predicts False" in said.out
    assert "the model does not know" in (folder / "a.html").read_text("utf-8")


def test_rules_keep_the_names_that_lightgbm_rewrites(cli):
    table = DATA[["income", "zone"]].rename(columns={"income": "net income"})
    model = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    model.fit(table, DATA.income > 50).booster_.save_model("model.txt")
    joblib.dump(LogisticRegression().fit(table, (DATA.income > 50).astype(int)), "other.pkl")
    table.to_csv("data.csv", index=False)
    cli("explain data.csv --model model.txt --row 0 --out rule.json")
    assert 0 < limpet.load("rule.json").applies(table).sum() < len(table)
    cli("check rule.json data.csv --model other.pkl --trust --precision 0.8")


def test_advice_is_given_as_options(cli):
    words = "explain data.csv --model users:chance --row 0 --method counterfactuals"
    assert "--to LOW,HIGH" in cli(words, code=2).err
    assert "users.py:model" in cli("explain data.csv --row 0 --model users.py", code=2).err
    assert "rules first" in cli("check data.csv rules.json --model users:rich", code=2).err


def test_an_image(cli):
    pytest.importorskip("skimage")
    pixels = np.zeros((32, 32, 4), np.uint8)
    pixels[..., 3] = pixels[:8, :8] = 255
    pytest.importorskip("PIL.Image").fromarray(pixels).save("corner.png")
    anchor = restored(
        cli("explain --image corner.png --model users:bright --json --out a.json").out
    )
    assert anchor.certified and anchor.prediction is True and anchor.conditions
    cli("check a.json --image corner.png --model users:bright")


@pytest.mark.parametrize(("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)])
def test_batches_as_tables(cli, name, read):
    cli(f"explain data.csv --model users:rich --rows 7,2-4 --out {name}")
    frame = read(name)
    assert frame["row"].tolist() == [7, 2, 3, 4]
    assert (frame["prediction"] == "yes").tolist() == (DATA.income[frame["row"]] > 50).tolist()
    cli(f"explain data.csv --model users:chance --rows 0-1 --method surrogate --out {name}")
    assert (read(name)["weight_income"] > 0).all()


def test_an_interrupted_batch_resumes(cli, folder):
    command = "explain data.csv --model users:counted --rows 0-19 --batch-size 100 --out"
    cli(f"{command} whole.jsonl")
    users = sys.modules["users"]
    whole, users.sent, users.stop_at = users.sent, 0, users.sent - 200
    cli(f"{command} part.jsonl", code=130)
    assert not (folder / "part.jsonl").exists()
    assert "other settings" in cli(f"{command} part.jsonl --precision 0.9", code=2).err
    users.sent, users.stop_at = 0, None
    cli(f"{command} part.jsonl")
    assert users.sent < whole
    first, second = (
        [restored(json.loads(line)["result"]) for line in (folder / name).read_text().splitlines()]
        for name in ("whole.jsonl", "part.jsonl")
    )
    assert len(first) == 20 and first == second
    assert not list(folder.glob("*.checkpoint"))


def test_a_row_that_fails_loses_no_other(cli, folder):
    data = pd.concat([DATA] * 10, ignore_index=True)
    data.loc[5, ["income", "zone"]] = 1000, 99
    data.to_csv("data.csv", index=False)
    err = cli("explain data.csv --model users:fragile --rows 3-9 --out a.jsonl", code=2).err
    lines = [json.loads(line) for line in (folder / "a.jsonl").read_text().splitlines()]
    assert "no such zone" in lines[2]["error"] and "no such zone" in err.splitlines()[-1]
    assert any("result" in line for line in lines)
    assert list(limpet.load("a.jsonl").rows) == [*range(3, 10)]


def test_a_row_is_not_blamed_for_a_value_elsewhere(cli):
    DATA.assign(income=[20, *[1000] * 199], zone=[10, *[99] * 199]).to_csv("data.csv", index=False)
    err = cli("explain data.csv --model users:fragile --row 0", code=2).err
    assert "no such zone and more" in err and "elsewhere in the data" in err


@pytest.mark.parametrize(
    "saving",
    [
        "explain data.csv --row 0 --out rules.json",
        "explain data.csv --rows all --reuse --out rules.jsonl",
        "summarize data.csv --candidates 10 --out rules.json",
    ],
)
def test_check_tells_certified_refuted_undecided_and_errors_apart(cli, saving):
    cli(f"{saving} --model users:rich --categorical zone")
    check = f"check {saving.split()[-1]} data.csv --model"
    assert " 0 refuted, 0 undecided" in cli(f"{check} users:rich").out
    refuted = cli(f"{check} users:poor --json", code=1).out.splitlines()
    assert {restored(line).status for line in refuted} == {"refuted"}
    assert len(refuted) < 10  # a shared rule is tested once
    assert "NOT CERTIFIED" in cli(f"{check} users:rich --budget 20", code=3).out
    cli(f"{check} users:quits", code=2)


def test_check_tests_every_rule_of_a_batch_whose_index_repeats(cli):
    rows = DATA.iloc[[DATA.income.idxmin(), DATA.income.idxmax()]].set_axis([7, 7])
    explainer = limpet.TabularExplainer(lambda rows: np.where(rows.income > 50, "yes", "no"), DATA)
    explainer.anchor_many(rows).save("rules.jsonl")
    assert "2 refuted" in cli("check rules.jsonl data.csv --model users:poor", code=1).out


def test_check_repeats_the_saved_threshold(cli):
    row = int(DATA.income.between(25, 40).idxmax())
    cli(f"explain data.csv --model users:chance --threshold 0.2 --row {row} --out rule.json")
    cli("check rule.json data.csv --model users:chance")
    cli("check rule.json data.csv --model users:chance --threshold 0.9", code=1)


def test_check_on_a_model_of_other_columns(cli):
    cli("explain data.csv --model users:rich --columns income,home --row 0 --out rule.json")
    cli("check rule.json data.csv --model users:rich --columns zone,income")
    cli("check rule.json data.csv --model users:poor --columns zone,income", code=1)


def test_a_report_from_a_model_or_from_saved_results(cli, folder):
    cli("report data.csv --model users:rich --candidates 10 --rows 4 --out audit.html")
    assert "income" in (folder / "audit.html").read_text("utf-8")
    cli("explain data.csv --model users:rich --rows 0-1 --out a.jsonl")
    cli("report a.jsonl --out saved.html")
    assert "income" in (folder / "saved.html").read_text("utf-8")
    cli("explain data.csv --model users:rich --row 0 --out one.html")
    assert "income" in (folder / "one.html").read_text("utf-8")


@pytest.mark.parametrize(
    "line",
    [
        "explain data.csv --model users:rich --rows all --out ./data.csv",
        "explain data.csv --model users:rich --rows all --out link.csv",
        "explain data.csv --model model.json --row 0 --out model.json",
        "summarize data.csv --model hf:. --out model.json",
        "report model.json --out model.json",
    ],
)
def test_no_input_is_overwritten(cli, folder, line):
    (folder / "model.json").write_text("{}")
    (folder / "link.csv").hardlink_to(folder / "data.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "is an input" in cli(line, code=2).err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "one of --row, --rows"),
        ("--row 200", "count from 0, so the last is 199"),
        ("--row=-1", "count from 0"),
        ("--row x", "--row"),
        ("--row 0 --colour red", "--colour"),
        ("--rows all", "--out results.jsonl"),
        ("--rows all --out no/a.csv", "folder does not exist"),
        ("--row 0 --out a.csv", ".json or .html"),
        ("--row 0 --reuse", "--reuse needs --rows"),
        ("--row 0 --precision 95", "between 0 and 1"),
        ("--row 0 --method surrogate --precision 0.9", "--precision does not apply"),
        ("--row 0 --generator Nope", "Choose one of KDE"),
        ("--row 0 --generator KDE(open('x','w'))", "numbers or quoted text"),
        ("--row 0 --target outcome", "not the label's column"),
        ("--row 0 --categorical nope", "nope"),
        ("--row 0 --skip-rows x", "--skip-rows"),
        ("--row 0 --threshold 0.5", "threshold needs scores"),
        ("--row 0 --columns home,zone", "KeyError: 'income'"),
        ("--row 0 --columns \x1b[2J", r"\x1b[2J"),
        ("--text hello", "--corpus"),
    ],
)
def test_errors_are_one_line(cli, words, message):
    said = cli(f"explain data.csv --model users:rich {words}", code=2)
    last = said.err.splitlines()[-1]
    assert last.startswith("limpet: ") and message in last
    assert not said.out and "Traceback" not in said.err

"""A saved model, loaded and given a saved table, answers as the original did."""

import pickle
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from limpet.cli.models import load_model
from limpet.cli.tables import read_table
from limpet.errors import InputError
from limpet.model.adapters import adapt

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "net income": RNG.normal(size=150),
        "land": pd.Categorical(RNG.choice(["US", "NA", "DE"], 150), ["US", "NA", "DE"]),
        "rooms": RNG.integers(1, 6, 150),
        "zone": pd.Categorical(RNG.choice([7, 5], 150), [7, 5]),
    }
)
PLAIN = X.astype({"land": str, "zone": int})
NUMBERS = X[["net income", "rooms"]]
AMOUNT = X["net income"] + 2 * (X["land"] == "NA") - (X["zone"] == 5)
GRADE = np.digitize(AMOUNT, [-0.3, 1])
LABELS = np.array(["low", "mid", "high"])[GRADE]


@pytest.fixture
def load(tmp_path):
    """Load a model, and the data for it from a file with other columns, order and case."""

    def load(path, data=None, **options):
        if data is None:
            data = X.assign(label=LABELS).iloc[:, ::-1].rename(columns=str.upper)
        data.to_csv(tmp_path / "data.csv", index=False)
        loaded = load_model(str(path), **options)
        return loaded, read_table(tmp_path / "data.csv", features=loaded.features).frame

    return load


def pipeline(estimator):
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["land", "zone"]),
        (StandardScaler(), ["net income"]),
        ("passthrough", ["rooms"]),
    )
    return make_pipeline(encode, estimator).fit(PLAIN, LABELS)


@pytest.mark.parametrize("name", ["model.pkl", "model.joblib.gz", "model.bin", "model.onnx"])
def test_a_pickle_needs_trust_under_any_name(tmp_path, load, name):
    model = pipeline(LogisticRegression())
    joblib.dump(model, tmp_path / name)
    with pytest.raises(InputError, match=r"can run any code.*--trust"):
        load(tmp_path / name)
    loaded, frame = load(tmp_path / name, trust=True)
    assert_allclose(loaded.model.predict_proba(frame), model.predict_proba(PLAIN))


def test_skops_needs_trust_only_for_types_that_it_cannot_vouch_for(tmp_path, load):
    skops = pytest.importorskip("skops.io")
    model, path = LinearRegression().fit(NUMBERS, AMOUNT), tmp_path / "model.skops"
    skops.dump(model, path)
    loaded, frame = load(path)
    assert_allclose(loaded.model.predict(frame), model.predict(NUMBERS))

    model.extra_ = pd.Interval
    skops.dump(model, path)
    with pytest.raises(InputError, match=r"Interval.*--trust"):
        load(path)
    assert load(path, trust=True)[0].model.extra_ is pd.Interval


@pytest.mark.filterwarnings("error:X has feature names")
def test_an_estimator_fitted_on_arrays_gets_arrays(tmp_path, load):
    model = LogisticRegression().fit(NUMBERS.to_numpy(), LABELS)
    joblib.dump(model, tmp_path / "model.pkl")
    loaded, frame = load(tmp_path / "model.pkl", NUMBERS, trust=True)
    assert_array_equal(loaded.model.predict(frame), model.predict(NUMBERS.to_numpy()))
    assert_array_equal(loaded.model.classes_, model.classes_)


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RandomForestClassifier(3, random_state=0),
        VotingClassifier([("a", LogisticRegression())], voting="soft", flatten_transform=False),
    ],
)
def test_onnx_with_an_input_for_each_column(tmp_path, load, estimator, zipmap):
    skl2onnx = pytest.importorskip("skl2onnx")
    model = pipeline(estimator)
    sample = PLAIN.astype({"net income": "float32", "rooms": "float32", "land": object})
    saved = skl2onnx.to_onnx(model, sample[:1], options={"zipmap": zipmap})
    (tmp_path / "model.onnx").write_bytes(saved.SerializeToString())
    loaded, frame = load(tmp_path / "model.onnx", PLAIN[PLAIN["land"] != "NA"].iloc[:, ::-1])
    expected = PLAIN[PLAIN["land"] != "NA"]
    copy = pickle.loads(pickle.dumps(adapt(loaded.model, loaded.task, None)))
    assert_array_equal(copy.reading.classes.labels, model.classes_)
    assert_array_equal(copy.methods["decide"](frame), model.predict(expected))
    assert_allclose(copy.methods["score"](frame), model.predict_proba(expected), atol=1e-5)
    with pytest.raises(InputError, match="'zone' takes whole numbers"):
        copy.methods["decide"](frame.assign(zone=np.nan))


@pytest.mark.parametrize("rows", [None, 1])
def test_onnx_with_one_tensor(tmp_path, load, rows):
    skl2onnx = pytest.importorskip("skl2onnx")
    inputs = [("X", skl2onnx.common.data_types.FloatTensorType([rows, 2]))]
    path, array = tmp_path / "model.onnx", NUMBERS.to_numpy()

    model = LinearRegression().fit(array, AMOUNT)
    path.write_bytes(skl2onnx.to_onnx(model, initial_types=inputs).SerializeToString())
    loaded, frame = load(path, NUMBERS)
    answer = adapt(loaded.model, loaded.task, None).methods["answer"]
    assert_allclose(answer(frame).ravel(), model.predict(array), atol=1e-5)

    model = SVC().fit(array, LABELS)
    path.write_bytes(skl2onnx.to_onnx(model, initial_types=inputs).SerializeToString())
    loaded, frame = load(path, NUMBERS)
    methods = adapt(loaded.model, loaded.task, None).methods
    assert_array_equal(methods["decide"](frame), model.predict(array))
    assert "score" not in methods  # its scores are margins between pairs


def check_booster(loaded, frame, model, data=X):
    if hasattr(model, "predict_proba"):
        assert loaded.task == "classification"
        assert_allclose(loaded.model(frame), model.predict_proba(data), atol=1e-6)
    else:
        assert loaded.task == "regression"
        assert_allclose(loaded.model(frame), model.predict(data), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "objective", "y", "name"),
    [
        ("XGBClassifier", "binary:logistic", GRADE > 1, "model.json"),
        ("XGBClassifier", "multi:softprob", GRADE, "model.ubj"),
        ("XGBClassifier", "multi:softmax", GRADE, "model.json"),
        ("XGBRegressor", "reg:squarederror", AMOUNT, "model.ubj"),
    ],
)
def test_xgboost_files(tmp_path, load, kind, objective, y, name):
    estimator = getattr(pytest.importorskip("xgboost"), kind)
    model = estimator(n_estimators=5, objective=objective, enable_categorical=True, n_jobs=1)
    model.fit(X, y).save_model(tmp_path / name)
    check_booster(*load(tmp_path / name), model)


def test_xgboost_stops_at_its_best_round(tmp_path, load):
    model = pytest.importorskip("xgboost").XGBRegressor(early_stopping_rounds=3, n_jobs=1)
    array = NUMBERS.to_numpy()
    model.fit(array, AMOUNT, eval_set=[(array, -AMOUNT)], verbose=False)
    model.save_model(tmp_path / "model.json")
    check_booster(*load(tmp_path / "model.json", NUMBERS), model, array)


def test_xgboost_categories_that_it_garbles_are_refused(tmp_path):
    model = pytest.importorskip("xgboost").XGBRegressor(n_estimators=1, enable_categorical=True)
    model.fit(X.assign(land=X["land"].cat.rename_categories(["éa", "b", "c"])), AMOUNT)
    model.save_model(tmp_path / "model.json")
    with pytest.raises(InputError, match="beyond ASCII, as 'land' has"):
        load_model(str(tmp_path / "model.json"))


@pytest.mark.parametrize(
    ("kind", "y"),
    [("LGBMClassifier", GRADE > 1), ("LGBMClassifier", LABELS), ("LGBMRegressor", AMOUNT)],
)
def test_lightgbm_files(tmp_path, load, kind, y):
    model = getattr(pytest.importorskip("lightgbm"), kind)(n_estimators=5, verbose=-1, n_jobs=1)
    model.fit(X, y).booster_.save_model(tmp_path / "model.txt")
    loaded, frame = load(tmp_path / "model.txt")
    check_booster(loaded, frame, model)
    with pytest.raises(InputError, match="numbers in column 'rooms', not 'many'"):
        loaded.model(frame.assign(rooms="many"))


@pytest.mark.parametrize(
    ("library", "kind", "settings"),
    [
        ("xgboost", "XGBClassifier", {"enable_categorical": True}),
        ("lightgbm", "LGBMClassifier", {"verbose": -1}),
    ],
)
def test_pickled_boosters_get_their_own_categories(tmp_path, load, library, kind, settings):
    model = getattr(pytest.importorskip(library), kind)(n_estimators=5, n_jobs=1, **settings)
    joblib.dump(model.fit(X, GRADE), tmp_path / "model.pkl")
    loaded, frame = load(tmp_path / "model.pkl", trust=True)
    assert_allclose(loaded.model.predict_proba(frame), model.predict_proba(X))


def test_module_attribute(tmp_path, monkeypatch):
    (tmp_path / "scoring.py").write_text("def score(batch):\n    return 2 * batch\nlimit = 3\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert load_model("scoring:score").model(4) == 8
    assert load_model(f"{tmp_path}/scoring.py:score").model(4) == 8
    with pytest.raises(InputError, match="no attribute 'scor'"):
        load_model("scoring:scor")
    with pytest.raises(InputError, match="'int', not a fitted estimator"):
        load_model("scoring:limit")


def test_a_transformers_pipeline(tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=8, id2label={0: "no", 1: "yes"}, **sizes)
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ngood\n")
    (answer,) = load_model(f"hf:{tmp_path}").model(["good"])
    assert answer["label"] in ("no", "yes")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", "{}", "as an XGBoost model"),
        ("model.txt", "tree\nversion=v4\n", "cut short"),
        ("model.onnx", "hello", "as an ONNX model"),
        ("model.skops", "hello", "as a skops file"),
        ("model.pkl", "hello", "as a pickle"),
        ("model.csv", "a,b", "not a model"),
    ],
)
def test_broken_files_get_one_line(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message) as error:
        load_model(str(tmp_path / name), trust=True)
    assert "\n" not in str(error.value)


TREES = [
    RandomForestClassifier(3, random_state=0),
    GradientBoostingClassifier(n_estimators=3),
    HistGradientBoostingClassifier(max_iter=3),
]


@pytest.mark.parametrize("estimator", TREES)
def test_skops_pipelines_of_trees_need_no_trust(tmp_path, load, estimator):
    model = pipeline(estimator)
    pytest.importorskip("skops.io").dump(model, tmp_path / "model.skops")
    loaded, frame = load(tmp_path / "model.skops")
    assert_allclose(loaded.model.predict_proba(frame), model.predict_proba(PLAIN))


@pytest.mark.parametrize("estimator", TREES)
@pytest.mark.parametrize(("field", "value"), [(0, 10**6), (0, 0), (1, 10**6), (2, 2), (2, -1)])
def test_skops_trees_with_a_bad_index_are_refused(tmp_path, estimator, field, value):
    model = clone(estimator).fit(NUMBERS, LABELS)
    if isinstance(model, HistGradientBoostingClassifier):
        model._predictors[-1][-1].nodes[("left", "right", "feature_idx")[field]][0] = value
    else:
        tree = np.ravel(np.array(model.estimators_, dtype=object))[-1].tree_
        (tree.children_left, tree.children_right, tree.feature)[field][0] = value
    pytest.importorskip("skops.io").dump(model, tmp_path / "model.skops")
    with pytest.raises(InputError, match=r"trees are damaged.*--trust"):
        load_model(str(tmp_path / "model.skops"))

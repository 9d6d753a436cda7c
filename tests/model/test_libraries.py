"""Real models from each library, through anchor() and surrogate()."""

import pickle

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import limpet
from limpet.targets import At, Between, Label

X = np.array([1.5, -1.5, 1.5])
NAMES = np.array(["low", "mid", "high"])  # classes_ has them in another order
CATBOOST = {"iterations": 20, "depth": 2, "verbose": 0, "thread_count": 1}
CATBOOST |= {"allow_writing_files": False, "learning_rate": 0.5}


def thirds(rows):
    return np.digitize(rows[:, 0], [-0.4, 0.4])


def features(anchor):
    return [condition.feature for condition in anchor.conditions]


def assert_explains(explainer, x, label, score, feature="x0"):
    anchor, surrogate = explainer.anchor(x), explainer.surrogate(x, radius=2)
    assert anchor.certified and anchor.prediction == label and feature in features(anchor)
    assert surrogate.label == label and surrogate.prediction == pytest.approx(score, abs=1e-5)
    assert surrogate.weights.idxmax() == feature


@pytest.mark.parametrize(
    ("model", "scorer"),
    [
        (LogisticRegression(), "predict_proba"),
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), "predict_proba"),
        (LinearSVC(), "decision_function"),
        (SVC(kernel="linear"), "decision_function"),
    ],
)
def test_string_labels_keep_the_models_class_order(explain, rows, model, scorer):
    model.fit(rows, NAMES[thirds(rows)])
    assert_explains(explain(model), X, "high", getattr(model, scorer)([X])[0, 0])


def test_a_margin_counts_against_the_first_class(explain, rows):
    model = LinearSVC().fit(rows, np.where(rows[:, 0] > 0, "a", "b"))
    for given in (model, model.decision_function):
        assert_explains(explain(given), X, "a", -model.decision_function([X])[0])


@pytest.mark.parametrize("method", ["predict_proba", "predict_log_proba"])
def test_a_bound_method_keeps_its_estimators_labels(explain, rows, method):
    scorer = getattr(LogisticRegression().fit(rows, 10 * thirds(rows)), method)
    assert_explains(explain(scorer), X, 20, scorer([X])[0, 2])


def test_predict_decides_even_against_the_top_score(explain, rows):
    inner = LogisticRegression(C=0.01)
    model = FixedThresholdClassifier(inner, threshold=0.3).fit(rows, rows[:, 0] > 0)
    x = [-0.5, 0, 0]
    (low, high), decided = model.predict_proba([x])[0], model.predict([x])[0]
    assert decided and high < low
    assert_explains(explain(model), x, True, high)


def test_an_svcs_pairs_of_classes_are_not_taken_for_classes(explain, rows):
    model = SVC(decision_function_shape="ovo").fit(rows, thirds(rows))
    assert_explains(explain(model), X, 2, 1.0)
    with pytest.raises(limpet.InputError, match="one score for each class"):
        explain(model.decision_function)


def test_a_predict_proba_with_one_column_is_the_positive_class(explain):
    class Risk:
        def predict_proba(self, rows):
            return 1 / (1 + np.exp(rows[:, :1]))

    assert_explains(explain(Risk()), X, 0, 1 / (1 + np.exp(-1.5)))


def test_outliers_and_clusters(explain, rows):
    forest = IsolationForest(n_estimators=5, random_state=0).fit(rows)
    surrogate = explain(forest).surrogate([3, 3, 3])
    assert surrogate.label == -1
    assert surrogate.prediction == pytest.approx(-forest.decision_function([[3, 3, 3]])[0])
    clusters = KMeans(2, random_state=0).fit(rows)
    assert explain(clusters).anchor(X).prediction == clusters.predict([X])[0]


def multilabel(name):
    if name == "xgboost":
        return pytest.importorskip(name).XGBClassifier(n_estimators=5, n_jobs=1)
    if name == "catboost":
        return pytest.importorskip(name).CatBoostClassifier(
            loss_function="MultiLogloss", **CATBOOST
        )
    network = MLPClassifier((), solver="lbfgs", random_state=0)
    return {
        "tree": DecisionTreeClassifier(),
        "each": MultiOutputClassifier(LogisticRegression()),
        "chain": ClassifierChain(LogisticRegression()),
        "margins": OneVsRestClassifier(LinearSVC()),
        "ridge": RidgeClassifier(),
        "search": GridSearchCV(make_pipeline(network), {}, cv=2),
    }[name]


@pytest.mark.parametrize(
    "name", ["tree", "each", "chain", "margins", "ridge", "search", "xgboost", "catboost"]
)
def test_multilabel_estimators(explain, rows, name):
    model = multilabel(name).fit(rows, (rows[:, :2] > 0).astype(int))
    explainer = explain(model, class_names=["old", "rich"])
    assert "exactly the labels {old}" in str(explainer.anchor(X))
    anchor = explainer.anchor(X, target=Label("rich"))
    assert anchor.certified and features(anchor) == ["x1"] and "not rich" in str(anchor)
    assert explainer.surrogate(X, label="rich", radius=2).weights.idxmax() == "x1"


def test_several_outputs_of_several_classes(explain, rows):
    """The instance's own outputs are 0 and 1, as a multi-label model's would be."""
    model = DecisionTreeClassifier().fit(rows, np.column_stack([2 - thirds(rows), rows[:, 2] > 0]))
    explainer = explain(model)
    assert features(explainer.anchor(X)) == ["x0", "x2"]
    assert features(explainer.anchor(X, target=At(0))) == ["x0"]
    assert explainer.surrogate(X, target=At(1), radius=2).weights.idxmax() == "x2"


def test_several_numbers_are_not_classes_and_are_never_matched_exactly(explain, rows):
    explainer = explain(LinearRegression().fit(rows, rows[:, :2] * 3.1))
    for method in (explainer.anchor, explainer.surrogate):
        with pytest.raises(limpet.InputError, match=r"At\(position\)"):
            method(X)
    assert features(explainer.anchor(X, target=At(1, Between(high=0)))) == ["x1"]
    assert explainer.surrogate(X, target=At(1)).slopes["x1"] == pytest.approx(3.1, rel=0.01)


def test_a_classifier_of_grades_can_be_read_as_a_regression(explain, rows):
    model = DecisionTreeClassifier().fit(rows, thirds(rows))
    assert explain(model, task="regression").surrogate(X).prediction == 2


@pytest.mark.parametrize(
    ("library", "name"),
    [
        ("sklearn.linear_model", "LogisticRegression"),
        ("sklearn.svm", "SVC"),
        ("xgboost", "XGBClassifier"),
        ("lightgbm", "LGBMClassifier"),
        ("catboost", "CatBoostClassifier"),
    ],
)
def test_an_unfitted_model_says_so(explain, library, name):
    kind = getattr(pytest.importorskip(library), name)
    with pytest.raises(limpet.InputError, match="fit it first"):
        explain(kind)
    with pytest.raises(Exception, match=r"(?i)fit"):
        explain(kind()).anchor(X)


def booster(library, task):
    module = pytest.importorskip(library)
    if library == "catboost":
        return getattr(module, f"CatBoost{task}")(cat_features=["job"], **CATBOOST)
    if library == "xgboost":
        return getattr(module, f"XGB{task}")(n_estimators=9, enable_categorical=True, n_jobs=1)
    return getattr(module, f"LGBM{task}")(n_estimators=30, verbose=-1, n_jobs=1)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("classes", [2, 3])
def test_boosted_classifiers_on_native_categories(frame, library, classes):
    y = np.minimum(frame.job.cat.codes, classes - 1)
    y = y if library == "xgboost" else NAMES[y]  # XGBoost takes only 0, 1, 2...
    model, x = booster(library, "Classifier").fit(frame, y), frame[frame.job == "nurse"][:1]
    label, score = model.predict(x).item(), model.predict_proba(x).max()
    explainer = limpet.TabularExplainer(model, frame)
    assert_explains(explainer, x, label, score, "job")
    assert "job is nurse" in str(explainer.anchor(x))


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
def test_boosted_regressors(frame, library):
    model, x = booster(library, "Regressor").fit(frame, frame.age * 10), frame[:1]
    explainer = limpet.TabularExplainer(model, frame)
    assert features(explainer.anchor(x)) == ["age"]
    assert explainer.surrogate(x).prediction == pytest.approx(model.predict(x)[0])


@pytest.mark.parametrize(
    "objective", ["binary:logistic", "binary:logitraw", "multi:softmax", "multi:softprob"]
)
def test_an_xgboost_booster_is_read_by_its_objective(explain, rows, objective):
    xgboost, several = pytest.importorskip("xgboost"), objective.startswith("multi")
    data = xgboost.DMatrix(rows, thirds(rows) if several else rows[:, 0] > 0)
    settings = {"objective": objective, "nthread": 1, "num_class": 3 * several}
    model = xgboost.train(settings, data, 5)
    margins = np.exp(model.predict(xgboost.DMatrix(X[None]), output_margin=True)).ravel()
    score = margins[-1] / (margins.sum() + (not several))
    for given in (model, model.predict):
        assert_explains(explain(given), X, 1 + several, score)


def test_an_xgboost_booster_with_several_targets_is_no_classifier(explain, rows):
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.train({"nthread": 1}, xgboost.DMatrix(rows, rows[:, :2]), 5)
    with pytest.raises(limpet.InputError, match="several numbers"):
        explain(model).anchor(X)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_lightgbm_booster_is_read_by_its_objective(frame, classes):
    estimator = booster("lightgbm", "Classifier").fit(
        frame, frame.job.cat.codes.clip(0, classes - 1)
    )
    x = frame[frame.job == "nurse"][:1]
    explainer = limpet.TabularExplainer(estimator.booster_, frame)
    assert_explains(explainer, x, 0, estimator.predict_proba(x)[0, 0], "job")


def test_catboosts_base_class_gives_labels_and_not_margins(explain, rows):
    model = pytest.importorskip("catboost").CatBoost({"loss_function": "Logloss", **CATBOOST})
    model.fit(rows, np.where(rows[:, 0] > 0, "yes", "no"))
    assert_explains(explain(model), X, "yes", model.predict([X], "Probability")[0, 1])


@pytest.fixture
def session():
    skl2onnx, runtime = pytest.importorskip("skl2onnx"), pytest.importorskip("onnxruntime")

    def convert(model, example, **options):
        graph = skl2onnx.to_onnx(model, example, options=options or None)
        return runtime.InferenceSession(graph.SerializeToString())

    return convert


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize("labels", [NAMES, np.array([7, 5, 3])])
def test_an_onnx_classifier(explain, rows, session, zipmap, labels):
    model = LogisticRegression().fit(rows, labels[thirds(rows)])
    explainer = explain(session(model, rows.astype("float32"), zipmap=zipmap))
    for each in (explainer, pickle.loads(pickle.dumps(explainer))):
        assert_explains(each, X, labels[2], model.predict_proba([X]).max())


def test_an_onnx_regressor(explain, rows, session):
    model = session(LinearRegression().fit(rows, rows @ [2, 0, 1]), rows.astype("float32"))
    assert explain(model).surrogate(X).slopes.tolist() == pytest.approx([2, 0, 1], abs=0.01)


def test_onnx_with_an_input_for_each_column(frame, session):
    data = frame.astype({"job": object, "age": "float32", "pay": "float32"})
    encode = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    model = make_pipeline(encode, LogisticRegression()).fit(data, (data.job == "cook") * 1)
    x, converted = data[data.job == "cook"][:1], session(model, data)
    explainer = limpet.TabularExplainer(converted, data)
    assert_explains(explainer, x, 1, model.predict_proba(x)[0, 1], "job")
    with pytest.raises(limpet.InputError, match="no column for 'pay'"):
        limpet.TabularExplainer(converted, data[["age", "job"]]).anchor(x[["age", "job"]])


@pytest.fixture
def network():
    """Its logits are -x0 and x0, once dropout is off."""
    nn = pytest.importorskip("torch").nn
    linear = nn.Linear(3, 2, bias=False)
    linear.weight.data = linear.weight.new_tensor([[-1, 0, 0], [1, 0, 0]])
    return nn.Sequential(nn.BatchNorm1d(3, eps=1e-9), nn.Dropout(0.9), linear)


def test_a_torch_module_runs_in_eval_mode_and_is_left_as_it_was(explain, network):
    network[1].eval()
    assert_explains(explain(network), X, 1, 1.5)
    assert [part.training for part in network.modules()] == [True, True, False, True]
    assert not network[0].running_mean.any()


def test_a_torch_module_on_a_frame_of_numbers_and_booleans(frame, network):
    data = frame.assign(job=frame.job == "cook")
    x = data.nlargest(30, "age")[-1:]
    assert_explains(limpet.TabularExplainer(network, data), x, 1, x.age.item(), "age")


def test_one_logit_needs_its_threshold(explain, network):
    network[2].weight.data = network[2].weight.data[1:]
    assert_explains(explain(network, threshold=0), X, 1, 1.5)
    with pytest.raises(limpet.ModelOutputError, match="0 for a logit"):
        explain(network, task="classification").anchor(X)


@pytest.mark.parametrize(
    ("labels", "problem"),
    [(["good", "bad", "dull"], None), (["a", "b"], "multi_label_classification"), (["n"], None)],
)
def test_a_transformers_pipeline_fresh_from_training(labels, problem):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cold", "soup"]
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        initializer_range=1.0,
        id2label=dict(enumerate(labels)),
        problem_type=problem,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.BertForSequenceClassification(config).eval()
    tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)})
    pipeline = transformers.pipeline("text-classification", model, tokenizer=tokenizer)
    ranked = pipeline("cold soup", top_k=None)
    model.train()
    explainer = limpet.TextExplainer(pipeline)
    for entry in ranked:
        label = entry["label"] if len(labels) > 1 else None
        surrogate = explainer.surrogate("cold soup", label=label, budget=20)
        assert surrogate.prediction == pytest.approx(entry["score"], abs=1e-5)
    assert explainer.anchor("cold soup", precision=0.8).certified and model.training

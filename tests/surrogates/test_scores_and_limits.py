import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

from limpet import InputError, TabularExplainer
from limpet.targets import At

NEAR_ZERO = [0.1, 0, 0, 0]


def risk(rows):
    return expit(rows[:, 0])


def both_classes(rows):
    return np.c_[1 - risk(rows), risk(rows)]


class Cautious(LogisticRegression):
    def predict(self, rows):
        return (self.predict_proba(rows)[:, 1] > 0.999).astype(int)


@pytest.fixture(scope="module")
def cautious(numbers):
    return Cautious().fit(numbers, (numbers[:, 0] > 0).astype(int))


def test_the_predicted_class_is_explained_and_named():
    iris = load_iris()
    model = LogisticRegression(max_iter=500).fit(iris.data, iris.target)
    explainer, x = TabularExplainer(model, iris.data, class_names=iris.target_names), iris.data[123]
    third, second = explainer.surrogate(x), explainer.surrogate(x, label="versicolor")
    assert (third.label, second.label, second.decision) == (2, 1, 2)
    assert [second.prediction, third.prediction] == pytest.approx(model.predict_proba([x])[0, 1:])
    assert third.weights["x2"] > 0 > second.weights["x2"]
    assert "score for versicolor" in str(second)
    assert "the model predicts virginica" in str(second)
    assert second == explainer.surrogate(x, label=1)
    with pytest.raises(InputError, match="no class 'rose'"):
        explainer.surrogate(x, label="rose")


@pytest.mark.parametrize("timeout", [None, 60])
def test_the_label_is_the_estimators_own_decision(numbers, cautious, timeout):
    surrogate = TabularExplainer(cautious, numbers).surrogate(NEAR_ZERO, timeout=timeout)
    assert surrogate.label == 0
    assert surrogate.prediction < 0.5
    assert surrogate.cost.rows < 1_200


def test_a_threshold_decides_and_is_printed(numbers):
    explainer = TabularExplainer(risk, numbers, threshold=0.3, class_names=["ok", "declined"])
    surrogate = explainer.surrogate([-0.5, 0, 0, 0])
    assert surrogate.prediction == pytest.approx(expit(-0.5))
    assert "declined" in str(surrogate)
    assert "threshold 0.3" in str(surrogate)


def test_one_label_of_several_keeps_its_raw_score(numbers):
    explainer = TabularExplainer(
        lambda rows: expit(rows[:, [0, 0, 3]] + [2, 1, -2]),
        numbers,
        task="multilabel",
        class_names=["a", "b", "c"],
    )
    absent = explainer.surrogate(np.zeros(4), label="c")
    assert absent.prediction == pytest.approx(expit(-2))
    assert absent.weights.idxmax() == "x3"
    assert explainer.surrogate(np.zeros(4)).prediction == pytest.approx(expit(2))


def test_a_structured_output_needs_a_target(numbers, reloaded):
    explainer = TabularExplainer(lambda rows: [[{}] * int(3 + row[0] % 9) for row in rows], numbers)
    with pytest.raises(InputError, match="Give target="):
        explainer.surrogate([1.5, 0, 0, 0])
    surrogate = explainer.surrogate([1.5, 0, 0, 0], target=len)
    assert surrogate.prediction == 4
    assert surrogate.weights.abs().idxmax() == "x0"
    assert reloaded(surrogate) == surrogate


def test_one_of_several_numbers(numbers):
    explainer = TabularExplainer(lambda rows: 2 * rows, numbers, task="structured")
    assert explainer.surrogate(numbers[0], target=At(1)).slopes["x1"] == pytest.approx(2)


def test_labels_alone_are_fitted_and_said_to_be_coarse(numbers):
    explainer = TabularExplainer(lambda rows: np.where(rows[:, 0] > 0, "yes", "no"), numbers)
    surrogate = explainer.surrogate(NEAR_ZERO)
    assert (surrogate.label, surrogate.weights.idxmax()) == ("yes", "x0")
    assert "only yes or no" in str(surrogate)


@pytest.mark.parametrize("local_model", ["linear", "tree", "statistics"])
def test_a_flat_output_claims_no_fit(numbers, reloaded, local_model):
    explainer = TabularExplainer(lambda rows: np.full(len(rows), 0.1), numbers)
    surrogate = explainer.surrogate(numbers[0], local_model=local_model)
    assert not surrogate.weights.any()
    assert np.isnan(surrogate.fidelity.r2)
    assert "flat" in str(surrogate)
    assert reloaded(surrogate) == surrogate


def test_examples_are_the_highest_and_lowest_scored(numbers, spy):
    model = spy(both_classes)
    surrogate = TabularExplainer(model, numbers).surrogate(NEAR_ZERO)
    seen = np.sort(risk(np.concatenate(model.batches)))
    assert risk(surrogate.favourable) == pytest.approx(seen[:-6:-1])
    assert risk(surrogate.unfavourable) == pytest.approx(seen[:5])
    assert surrogate.unfavourable_scores == pytest.approx(seen[:5])
    assert surrogate.cost.calls == len(model.batches) == 1


@pytest.mark.parametrize("local_model", ["linear", "tree", "statistics"])
@pytest.mark.parametrize("budget", [1, 2, 3, 5, 8, 13, 20, 101])
def test_a_budget_is_kept(numbers, spy, reloaded, local_model, budget):
    model = spy(both_classes)
    explainer = TabularExplainer(model, numbers)
    surrogate = explainer.surrogate(NEAR_ZERO, budget=budget, local_model=local_model)
    assert surrogate.cost.rows == model.rows <= budget
    assert surrogate.prediction == pytest.approx(expit(0.1))
    assert budget > 20 or (not surrogate.converged and "Raise budget" in str(surrogate))
    assert reloaded(surrogate) == surrogate


def test_the_loop_goes_on_until_the_weights_settle():
    data = np.random.default_rng(0).normal(size=(300, 200))
    explainer = TabularExplainer(lambda rows: np.tanh(rows.sum(axis=1)), data)
    surrogate = explainer.surrogate(data[0], budget=50_000)
    assert surrogate.converged
    assert 1_024 < surrogate.draws < 40_000


def test_a_timeout_returns_what_was_scored(numbers, cautious):
    surrogate = TabularExplainer(both_classes, numbers).surrogate(NEAR_ZERO, timeout=1e-9)
    assert (surrogate.cost.calls, surrogate.converged) == (1, False)
    assert surrogate.weights.idxmax() == "x0"
    assert "Raise timeout" in str(surrogate)
    hurried = TabularExplainer(cautious, numbers).surrogate(NEAR_ZERO, timeout=1e-9)
    assert "no time to ask for the model's decision" in str(hurried)


def test_one_seed_gives_one_answer(numbers, spy):
    model = spy(both_classes)
    explainer = TabularExplainer(both_classes, numbers, random_state=3)
    first = explainer.surrogate(numbers[0])
    small = TabularExplainer(model, numbers, random_state=3, batch_size=32)
    assert small.surrogate(numbers[0]) == first == pickle.loads(pickle.dumps(first))
    assert max(map(len, model.batches)) == 32
    other = TabularExplainer(both_classes, numbers, random_state=4).surrogate(numbers[0])
    assert 0 < (other.weights - first.weights).abs().max() < 0.1 * first.weights.abs().max()

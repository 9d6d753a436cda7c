import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from limpet import InputError, TabularExplainer
from limpet.generators import KDE, KDEPCA, VAE, Gaussian, Resample

PETS = {"pet": ["pet_cat", "pet_dog", "pet_fish"]}
GENERATORS = [KDE(), KDEPCA(), Gaussian(), VAE(epochs=10)]
EXAMPLES = Path(__file__).parents[2] / "examples"
each_generator = pytest.mark.parametrize("generator", GENERATORS, ids=lambda g: type(g).__name__)


def price(rows):
    days = (rows.day - pd.Timestamp("2020-01-01")).dt.days
    effects = 2 * rows.rooms + 3 * rows.income.isna() - (rows.job == "cook") + days / 100
    return effects.to_numpy(float)


@each_generator
def test_neighbours_are_valid_rows(mixed, spy, generator):
    model, x = spy(price), mixed.dropna().iloc[[0]]
    TabularExplainer(model, mixed, groups=PETS).surrogate(x, generator=generator)
    rows = pd.concat(model.batches)
    assert (rows.dtypes == mixed.dtypes).all()
    for name in ["rooms", "job", "months", "insured", "constant"]:
        assert set(rows[name]) <= set(mixed[name])
    for name in ["income", "ratio", "day"]:
        assert rows[name].between(mixed[name].min(), mixed[name].max()).all()
    assert (rows.day == rows.day.dt.normalize()).all()
    assert (rows[PETS["pet"]].sum(axis=1) == 1).all()
    assert set(rows.id) == set(x.id)
    assert rows.drop(columns=["id", "constant"]).nunique().min() > 1


@each_generator
def test_categories_dates_and_missing_values_get_their_effects(mixed, reloaded, generator):
    x = mixed[mixed.income.isna() & (mixed.job == "cook")].iloc[0]
    surrogate = TabularExplainer(price, mixed, groups=PETS).surrogate(x, generator=generator)
    effects = {"rooms": 2, "income": 3, "job": -1, "day": 0.01, "pet": 0, "ratio": 0}
    assert surrogate.slopes[list(effects)].to_dict() == pytest.approx(effects, abs=1e-4)
    assert "income is missing" in str(surrogate)
    assert "No neighbour differs in id, constant" in str(surrogate)
    assert reloaded(surrogate).predict(mixed) == pytest.approx(price(mixed), abs=1e-3)
    assert (surrogate.favourable.dtypes == mixed.dtypes).all()


@each_generator
def test_an_unseen_category_among_categories_only(generator):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({name: rng.choice(["red", "blue"], 100) for name in ("door", "roof")})
    explainer = TabularExplainer(lambda rows: (rows.door == "teal").to_numpy(float), data)
    surrogate = explainer.surrogate({"door": "teal", "roof": "red"}, generator=generator)
    assert surrogate.weights.tolist() == pytest.approx([1, 0], abs=1e-6)
    assert "outside the range of the data in door" in str(surrogate)


def test_libraries_agree(numbers):
    def model(rows):
        return np.tanh(np.asarray(rows)[:, 0])

    tables = [numbers, pd.DataFrame(numbers), pl.DataFrame(numbers)]
    first, *others = (TabularExplainer(model, t).surrogate(t[:1]).fit for t in tables)
    assert first.weights[0] > 0.1
    assert all(fit.weights == pytest.approx(first.weights) for fit in others)


def test_a_radius_sets_the_reach_and_must_hold_a_row(numbers, spy):
    model = spy(lambda rows: rows[:, 0])
    explainer = TabularExplainer(model, numbers)
    near, far = (explainer.surrogate(np.zeros(4), radius=r).weights["x0"] for r in (0.8, 3))
    assert near < far / 2
    model.batches.clear()
    with pytest.raises(InputError, match=r"No row .* radius=0\.01 .* the nearest is"):
        explainer.surrogate(np.zeros(4), radius=0.01)
    assert not model.batches


def test_a_radius_finds_rare_rows_of_a_large_table():
    data = np.random.default_rng(0).normal(size=(400_000, 2))
    explainer = TabularExplainer(lambda rows: rows[:, 0], data)
    for x in data[:4]:
        assert explainer.surrogate(x + 1e-5, radius=1e-4).slopes["x0"] == pytest.approx(1)


def test_no_bandwidth_gives_real_rows(mixed, spy):
    model, data = spy(price), mixed.drop(columns="id").dropna()
    TabularExplainer(model, data).surrogate(data.iloc[0], generator=KDE(bandwidth=0))
    assert len(model.batches[0].merge(data)) == model.rows


def test_kdepca_keeps_a_sum_and_admits_what_it_cannot_tell(numbers, spy):
    data = np.c_[numbers[:, [0, 3]], numbers[:, 0] + numbers[:, 3], numbers[:, 1]]
    model = spy(lambda rows: rows[:, 0] + rows[:, 3] / 10)
    surrogate = TabularExplainer(model, data).surrogate(np.zeros(4), generator=KDEPCA(3))
    rows = model.batches[0]
    assert rows[:, 2] == pytest.approx(rows[:, 0] + rows[:, 1])
    assert surrogate.standard_errors[:3].min() > 100 * surrogate.standard_errors["x3"]


def test_a_vae_is_saved_and_loaded(numbers, tmp_path):
    def explain(vae):
        return TabularExplainer(lambda rows: np.tanh(rows[:, 0]), numbers).surrogate(
            numbers[0], generator=vae
        )

    vae = VAE(epochs=5)
    trained = explain(vae)
    vae.save(tmp_path / "vae.npz")
    assert explain(VAE.load(tmp_path / "vae.npz")).fit == trained.fit


def test_an_own_encoder_and_decoder_work_on_rows(numbers):
    vae = VAE(encoder=lambda rows: rows[:, :2], decoder=lambda codes: np.c_[codes, codes * 0])
    explainer = TabularExplainer(lambda rows: rows.sum(axis=1), numbers)
    slopes = explainer.surrogate(numbers[0], generator=vae).slopes
    assert slopes.tolist() == pytest.approx([1, 1, 0, 0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (Resample, "cannot make surrogates"),
        (lambda: KDE(-1), "bandwidth"),
        (lambda: KDEPCA(1.5), "components must be"),
        (lambda: KDEPCA(9), "has 4 numeric features"),
    ],
)
def test_unfit_generators_are_refused(numbers, make, message):
    with pytest.raises(InputError, match=message):
        TabularExplainer(np.sum, numbers).surrogate(numbers[0], generator=make())


def test_the_papers_spiral():
    example = runpy.run_path(str(EXAMPLES / "spiral.py"))
    melime, lime = example["melime"].weights.abs(), example["lime"].weights.abs()
    assert example["melime"].slopes["x1"] == pytest.approx(-1, abs=0.2)
    assert melime["x1"] > 3 * melime["x2"]
    assert lime["x2"] > lime["x1"]


def test_the_papers_iris():
    surrogates = runpy.run_path(str(EXAMPLES / "iris.py"))["surrogates"]
    for local_model in ("linear", "tree"):
        first = surrogates[local_model, None].weights.abs().nlargest(2)
        assert all(name.startswith("petal") for name in first.index)


def test_one_outlier_leaves_the_neighbourhood_local():
    data = np.random.default_rng(0).lognormal(10.5, 0.6, (2000, 2))
    data[0, 0] = 1e9
    explainer = TabularExplainer(lambda rows: -(((rows[:, 0] - 50_000) / 1e4) ** 2), data)
    assert explainer.surrogate([40_000, 40_000]).slopes["x0"] == pytest.approx(2e-4, rel=0.2)


def test_real_rows_only_keep_beds_within_rooms():
    rng = np.random.default_rng(0)
    rooms = rng.integers(1, 7, 500)
    data, seen = np.column_stack([rooms, rng.integers(1, rooms + 1)]), []
    explainer = TabularExplainer(lambda rows: seen.append(rows) or rows @ [2.0, 1.0], data)
    explainer.surrogate([3, 3], generator=KDE(bandwidth=0), radius=2)
    rooms, beds = np.concatenate(seen).T
    assert len(set(zip(rooms, beds))) > 5
    assert (beds <= rooms).all()

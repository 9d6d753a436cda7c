"""The VAE on plain arrays, and as a generator of images."""

import pickle

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

import limpet
from limpet import ImageExplainer, InputError
from limpet.generators import VAE, Fill
from limpet.manifold.vae import train

QUICK = VAE(epochs=60)


@pytest.fixture(scope="module")
def explainer(digits):
    return ImageExplainer(digits[2], digits[0])


def runner_up(model, x):
    return int(model(x[None])[0].argsort()[-2])


def test_it_learns_numbers_and_one_hot_columns_on_their_own_scales():
    rng = np.random.default_rng(0)
    along = rng.normal(size=600)
    points = np.column_stack([1000 + 50 * along, -0.01 * along, along > 0, along <= 0])
    network = train(points[:500], rng, latent=2, epochs=100)
    rebuilt = network.decode(network.encode(points[500:]))
    errors = (rebuilt - points[500:]).std(axis=0) / points.std(axis=0)
    assert (errors < 0.35).all()
    assert ((rebuilt[:, 2:] >= 0) & (rebuilt[:, 2:] <= 1)).all()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_training_neither_reads_nor_changes_global_state(mode):
    points, codes = np.random.default_rng(0).normal(size=(50, 3)), []
    for seed in (1, 2):
        state = torch.manual_seed(seed).get_state()
        with mode():
            codes.append(train(points, np.random.default_rng(0), epochs=3).encode(points))
        assert torch.equal(torch.get_rng_state(), state)
    assert codes[0].std() > 0 and np.array_equal(*codes)


def test_digits_get_counterfactuals_for_the_runner_up(explainer, digits):
    train, test, model = digits
    for x in test[:10]:
        found = explainer.counterfactuals(x, to=runner_up(model, x), generator=QUICK)
        examples = found.examples
        assert found.status == "found" and len(np.unique(examples, axis=0)) == 3
        assert model(examples).argmax(axis=1).tolist() == [runner_up(model, x)] * 3
        assert examples.dtype == x.dtype and examples.min() >= 0 and examples.max() <= 16
        real = train[model(train).argmax(axis=1) == runner_up(model, x)]
        assert abs(examples[0] - x).sum() < abs(real - x).sum(axis=(1, 2)).min()


def test_frozen_segments_do_not_change(explainer, digits):
    x = digits[1][0]
    mask = explainer.segments(x)
    for limits, still in [({"frozen": [1, 2]}, mask <= 2), ({"vary": range(1, 9)}, mask > 8)]:
        found = explainer.counterfactuals(x, generator=QUICK, **limits)
        assert len(found.examples) and (found.examples[:, still] == x[still]).all()
        assert not set(found.changes[0]) & set(mask[still].tolist())
    with pytest.raises(InputError, match="ranges is for tables"):
        explainer.counterfactuals(x, generator=QUICK, ranges={1: (0, 1)})


def test_a_saved_vae_gives_the_same_result(explainer, digits, tmp_path):
    vae, x = VAE(epochs=60), digits[1][0]
    with pytest.raises(InputError, match="Use it once"):
        vae.save(tmp_path / "vae")
    first = explainer.counterfactuals(x, generator=vae)
    vae.save(tmp_path / "vae")
    fresh = ImageExplainer(digits[2], digits[0])
    again = fresh.counterfactuals(x, generator=VAE.load(tmp_path / "vae"))
    assert first.found and again.found == first.found
    first.save(tmp_path / "found.json")
    assert limpet.load(tmp_path / "found.json") == first
    with pytest.raises(InputError, match="trained on inputs of 64"):
        ImageExplainer(len).counterfactuals(np.eye(9), generator=VAE.load(tmp_path / "vae"))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", pickle.dumps({"a": 1})])
def test_other_files_are_not_loaded_as_a_vae(content, tmp_path):
    (tmp_path / "vae").write_bytes(content)
    with pytest.raises(InputError, match="not a VAE"):
        VAE.load(tmp_path / "vae")


def test_one_generator_learns_each_explainers_own_data(digits):
    train, test, model = digits
    vae = VAE(epochs=2)
    upside_down = (lambda batch: model(batch[:, ::-1]), train[:200, ::-1])
    ImageExplainer(model, train[:200]).counterfactuals(test[0], generator=vae)
    reused = ImageExplainer(*upside_down).counterfactuals(test[0], generator=vae)
    assert reused == ImageExplainer(*upside_down).counterfactuals(test[0], generator=VAE(epochs=2))


@pytest.mark.parametrize("kind", ["functions", "torch"])
def test_the_users_own_encoder_and_decoder_need_no_data(kind, digits):
    train, test, model = digits
    pca = PCA(8, whiten=True).fit(train.reshape(-1, 64))
    encoder, decoder = lambda batch: pca.transform(batch.reshape(-1, 64)), pca.inverse_transform
    if kind == "torch":
        encoder = torch.nn.Sequential(torch.nn.Flatten(), linear(pca.transform, 64))
        decoder = torch.nn.Sequential(linear(decoder, 8), torch.nn.Unflatten(1, (8, 8)))
    found = ImageExplainer(model).counterfactuals(
        test[0], generator=VAE(encoder=encoder, decoder=decoder)
    )
    assert found.status == "found"
    assert found.prediction not in model(found.examples).argmax(axis=1)


def linear(affine, inputs):
    bias = affine(np.zeros((1, inputs)))
    layer = torch.nn.Linear(inputs, bias.size).requires_grad_(False)
    layer.weight.copy_(torch.tensor(affine(np.eye(inputs)) - bias).T)
    layer.bias.copy_(torch.tensor(bias[0]))
    return layer


def test_what_the_vae_lacks_is_named(digits):
    x, explainer = digits[1][0], ImageExplainer(digits[2])
    with pytest.raises(InputError, match="as data"):
        explainer.counterfactuals(x)
    with pytest.raises(InputError, match="cannot make counterfactuals"):
        explainer.counterfactuals(x, generator=Fill())
    with pytest.raises(InputError, match="both encoder and decoder"):
        VAE(encoder=np.ravel)
    wrong = VAE(
        encoder=lambda batch: batch[:, 0], decoder=lambda codes: np.ones((len(codes), 5, 5))
    )
    with pytest.raises(InputError, match=r"shape \(8, 8\)"):
        explainer.counterfactuals(x, generator=wrong)


def test_counterfactuals_that_look_alike_count_once(digits):
    x = digits[1][1]
    stroke = (x < 8).ravel() * 4.0
    one_axis = VAE(
        encoder=lambda batch: np.zeros((len(batch), 1)), decoder=lambda codes: codes * stroke
    )
    explainer = ImageExplainer(lambda batch: batch.sum(axis=(1, 2)) > x.sum() + 20)
    found = explainer.counterfactuals(x, n=3, generator=one_axis)
    assert found.status == "fewer_than_asked" and len(found.examples) == 1

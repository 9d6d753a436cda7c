import numpy as np
import pytest
from PIL import Image

import limpet
from limpet import ImageExplainer, InputError
from limpet.generators import VAE, Fill

QUICK = VAE(epochs=60)


@pytest.fixture(scope="module")
def explainer(digits):
    return ImageExplainer(digits[2], digits[0])


def test_segment_weights_are_the_true_effects_under_the_masks_own_ids(quadrants):
    def model(batch):
        return 5 + 2 * batch[:, 0, -1] - 3 * batch[:, -1, -1]

    x = np.ones((16, 16))
    surrogate = ImageExplainer(model, segments=quadrants).surrogate(x, generator=Fill("black"))
    assert surrogate.weights.to_dict() == pytest.approx({-2: -3, 1: 0, 4: 2, 9: 0}, abs=1e-6)
    assert model(surrogate.favourable)[0] == 7 and model(surrogate.unfavourable)[0] == 2
    assert surrogate.predict(surrogate.favourable) == pytest.approx(model(surrogate.favourable))
    with pytest.raises(InputError, match="16 × 16"):
        surrogate.predict([x[:8]])


def test_a_corner_mark_gets_the_largest_weight(photo, tmp_path):
    x = photo.copy()
    x[2:8, 2:8] = 255
    explainer = ImageExplainer(lambda batch: batch[:, 2:8, 2:8].mean(axis=(1, 2, 3)))
    surrogate = explainer.surrogate(x)
    assert surrogate.converged and surrogate.cost.rows <= 333
    assert surrogate.weights.abs().idxmax() == explainer.segments(x)[5, 5]
    surrogate.save(tmp_path / "s.json")
    assert limpet.load(tmp_path / "s.json") == surrogate


def test_pixel_maps_point_the_way_to_each_of_the_top_classes(explainer, digits):
    _, test, model = digits
    for x in test[:3]:
        for label in model(x[None])[0].argsort()[-3:].tolist():
            surrogate = explainer.surrogate(x, label=label, generator=QUICK)
            step = surrogate.weights.unstack().to_numpy()
            step = 3 * step / abs(step).max()
            down, here, up = model(np.array([x - step, x, x + step]))[:, label]
            assert surrogate.converged
            assert surrogate.label == label and down < here < up
            assert model(surrogate.unfavourable)[:, label].max() < here
            assert model(surrogate.favourable)[:, label].min() > here


def test_a_pixel_map_finds_the_one_pixel_that_the_model_reads(explainer, digits, tmp_path):
    explainer.surrogate(digits[1][0], generator=(vae := VAE(epochs=60)))
    vae.save(tmp_path / "vae")
    surrogate = ImageExplainer(lambda batch: -batch[:, 3, 4]).surrogate(
        digits[1][0], generator=VAE.load(tmp_path / "vae")
    )
    assert surrogate.weights.idxmin() == (3, 4) and surrogate.fidelity.r2 > 0.99
    assert surrogate.predict(digits[1][:1]) == pytest.approx(surrogate.local_value)
    surrogate.save(tmp_path / "s.json")
    assert limpet.load(tmp_path / "s.json") == surrogate


def test_the_vae_changes_a_larger_colour_image_at_its_own_size():
    rng = np.random.default_rng(0)
    halves = rng.integers(256, size=(60, 1, 2, 3), dtype=np.uint8)
    images = [Image.fromarray(pair).resize((100, 70), Image.NEAREST) for pair in halves]

    def red_on_the_left(batch):
        assert {(image.mode, image.size) for image in batch} == {("RGB", (100, 70))}
        return np.array([np.asarray(image)[:, :40, 0].mean() for image in batch])

    explainer = ImageExplainer(red_on_the_left, images[1:])
    surrogate = explainer.surrogate(images[0], generator=VAE(epochs=50), budget=200)
    _, column, channel = surrogate.weights.idxmax()
    assert column < 17 and channel == 0 and "24 × 34 grid" in str(surrogate)

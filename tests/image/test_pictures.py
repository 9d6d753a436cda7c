import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from limpet import ImageExplainer
from limpet.generators import VAE
from limpet.views.images import plot


def drawn(result):
    """The axes of a result that has been rendered to the end."""
    ax = plot(result, Figure(dpi=30).add_subplot())
    ax.figure.savefig(io.BytesIO())
    return ax


def corner(batch):
    return np.array([np.asarray(image, dtype=float).flat[0] for image in batch])


def test_an_anchor_shows_its_segments_as_they_are_and_fades_the_rest(quadrants):
    x = np.ones((16, 16))
    explainer = ImageExplainer(lambda b: corner(b) == 1, segments=quadrants)
    _, anchor, *examples = drawn(explainer.anchor(x)).child_axes
    assert np.array_equal(anchor.images[0].get_array()[..., 0] == 1, quadrants == 1)
    assert [text.get_text() for text in anchor.texts] == ["1"] and len(examples) == 5


def test_a_failed_anchor_says_so_and_a_class_name_stays_text(quadrants):
    names = ["no", r"$\broken{$"]
    explainer = ImageExplainer(
        lambda b: (corner(b) == 1) * 1, segments=quadrants, class_names=names
    )
    title = drawn(explainer.check([], np.ones((16, 16)))).get_title("left")
    assert "REFUTED" in title and names[1] in title


def test_a_map_is_centred_on_zero(quadrants):
    surrogate = ImageExplainer(corner, segments=quadrants).surrogate(np.ones((16, 16)))
    weights = drawn(surrogate).child_axes[1].images[0]
    assert weights.get_clim() == pytest.approx((-0.5, 0.5))
    assert np.allclose(weights.get_array(), 0.5 * (quadrants == 1), atol=1e-6)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x / 64 - 2,
        lambda x: np.moveaxis(x, -1, 0),
        lambda x: Image.fromarray(x).convert("RGBA"),
        lambda x: Image.fromarray(x).convert("CMYK"),
    ],
)
def test_any_form_of_a_photograph_is_displayed_in_its_colours(form, photo):
    anchor = ImageExplainer(lambda b: [0] * len(b)).anchor(form(photo))
    assert np.allclose(drawn(anchor).child_axes[0].images[0].get_array(), photo / 255, atol=0.02)


def test_counterfactuals_are_captioned_with_their_classes(digits):
    train, test, model = digits
    found = ImageExplainer(model, train).counterfactuals(test[0], generator=VAE(epochs=10))
    ax = plot(found)
    captions = [child.get_title("left") for child in ax.child_axes]
    plt.close(ax.figure)
    assert captions[2:5] == [f"→ {label}" for label in found.predictions]

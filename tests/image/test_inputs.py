"""The model gets the user's own kind of image, and bad input gets a clear error."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

import limpet
from limpet import ImageExplainer, InputError
from limpet.generators import Fill, Superimpose


class Spy:
    """Says whether the first values of an image are still those of `x`, and keeps its batches."""

    def __init__(self, x):
        self.first, self.batches = numbers(x).flat[0], []

    def __call__(self, batch):
        self.batches.append(batch)
        return [int(numbers(image).flat[0] == self.first) for image in batch]

    @property
    def images(self):
        return [image for batch in self.batches for image in batch]


def numbers(image):
    return np.asarray(image.double() if torch.is_tensor(image) else image)


def noise(shape, low=0, high=255, dtype="uint8", seed=0):
    pixels = np.random.default_rng(seed).uniform(low, high, shape)
    pixels.flat[:2] = high, low
    return pixels.astype(dtype)


def ids(anchor):
    return [condition.segment for condition in anchor.conditions]


GENERATORS = [Fill(), Fill("mean"), Fill("blur"), Superimpose()]


@pytest.mark.parametrize("generator", GENERATORS, ids=repr)
@pytest.mark.parametrize(
    "shape", [(16, 16), (16, 16, 1), (1, 16, 16), (3, 16, 16), (16, 16, 4), (16, 16, 5)]
)
def test_the_model_gets_the_same_layout(shape, generator, quadrants):
    x, model = noise(shape), Spy(noise(shape))
    explainer = ImageExplainer(model, [noise(shape) // 2], segments=quadrants)
    anchor = explainer.anchor(x, generator=generator)
    assert anchor.certified and ids(anchor) == [1]
    assert all(b.shape[1:] == shape and b.flags.c_contiguous for b in model.batches)
    assert anchor.examples.shape[1:] == shape
    assert np.array_equal(model.images[0], x)


@pytest.mark.parametrize("generator", GENERATORS[:3], ids=repr)
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("uint8", 0, 255),
        ("uint8", 0, 16),
        ("float32", -2, 2),
        ("float16", 0, 1),
        ("float64", 280, 300),
        ("int16", -1000, 3000),
        (">u2", 0, 65535),
        ("bool", 0, 1),
    ],
)
def test_dtype_and_range_are_kept(dtype, low, high, generator):
    x = noise((20, 24, 3), low, high, dtype)
    model = Spy(x)
    anchor = ImageExplainer(model).anchor(x, generator=generator)
    assert anchor.certified and anchor.examples.dtype == x.dtype
    assert all(b.dtype == x.dtype and low <= b.min() and b.max() <= high for b in model.batches)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA", "CMYK", "I;16", "F"])
def test_pil_images_keep_their_mode(mode, photo):
    x = Image.fromarray(photo).convert("L").convert(mode).resize((35, 22))
    model = Spy(x)
    anchor = ImageExplainer(model).anchor(x)
    assert {(image.mode, image.size) for image in [*model.images, *anchor.examples]} == {
        (mode, x.size)
    }
    assert model.images[0].tobytes() == x.tobytes()
    assert len({image.tobytes() for image in model.images}) > 20


def test_a_palette_image_arrives_in_its_colours(photo):
    x = Image.fromarray(photo).convert("P")
    model = Spy(x.convert("RGB"))
    ImageExplainer(model).anchor(x)
    assert model.images[0].tobytes() == x.convert("RGB").tobytes()


def test_a_turned_photograph_stays_turned_and_its_other_tags_stay_out(photo, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "the photographer"
    Image.fromarray(photo).save(tmp_path / "x.jpg", exif=exif)
    x = Image.open(tmp_path / "x.jpg")
    model = Spy(x)
    anchor = ImageExplainer(model).anchor(x)
    assert ImageOps.exif_transpose(model.images[0]).size == x.size[::-1]
    assert dict(anchor.examples[0].getexif()) == {0x0112: 6}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.uint8])
def test_tensors_stay_tensors(dtype, quadrants):
    x = torch.tensor(noise((3, 16, 16))).to(dtype)
    model = Spy(x)
    anchor = ImageExplainer(model, segments=torch.tensor(quadrants)).anchor(x)
    assert ids(anchor) == [1]
    assert {(b.dtype, b.shape[1:]) for b in [*model.batches, anchor.examples]} == {(dtype, x.shape)}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_torch_module_runs_on_its_own_device_and_keeps_its_mode(device, quadrants):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    last = torch.nn.Linear(256, 2).requires_grad_(False)
    last.weight.zero_()[1, -1] = 1
    last.bias.copy_(torch.tensor([0.75, 0]))
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(0.9), last).to(device)
    explainer = ImageExplainer(module, segments=quadrants)
    for x in (np.ones((1, 16, 16)), torch.ones(1, 16, 16, device=device, requires_grad=True)):
        assert ids(explainer.anchor(x)) == [-2]
    assert module.training


def test_a_transformers_pipeline_works_on_pil_images_and_on_arrays(photo):
    import transformers as hf

    torch.manual_seed(0)
    config = hf.ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1], layer_type="basic")
    pipeline = hf.pipeline(
        "image-classification",
        model=hf.ResNetForImageClassification(config).eval(),
        image_processor=hf.ConvNextImageProcessorPil(size={"shortest_edge": 16}),
    )
    small = photo[::4, ::4]
    explainer = ImageExplainer(pipeline)
    anchor = explainer.anchor(Image.fromarray(small))
    assert anchor.prediction == pipeline(Image.fromarray(small))[0]["label"]
    assert explainer.anchor(small) == anchor
    assert anchor.applies([small])[0]
    with pytest.raises(InputError, match="scales images itself"):
        explainer.anchor(small / 255)


def test_an_ambiguous_shape_needs_the_channel_axis():
    x = noise((3, 16, 3))
    with pytest.raises(InputError, match="channel_axis=0"):
        ImageExplainer(Spy(x)).anchor(x)
    assert ImageExplainer(Spy(x), channel_axis=0).segments(x).shape == (16, 3)
    assert ImageExplainer(Spy(x), channel_axis=-1).segments(x).shape == (3, 16)


def test_no_call_is_larger_than_the_batch_size(photo):
    model = Spy(photo)
    anchor = ImageExplainer(model, batch_size=7).anchor(photo)
    assert max(map(len, model.batches)) == 7
    assert (anchor.cost.rows, anchor.cost.calls) == (len(model.images), len(model.batches))


def test_a_model_may_overwrite_its_batch(photo):
    def model(batch):
        labels = (batch[:, 0, 0] == photo[0, 0]).all(axis=1)
        batch[:] = 0
        return labels

    x = photo.copy()
    assert len(ImageExplainer(model).anchor(x).conditions) == 1
    assert np.array_equal(x, photo)


def test_data_may_differ_in_size_and_mode(photo):
    x = Image.fromarray(photo)
    data = [x.rotate(180).resize((40, 90)), x.convert("L"), x.rotate(90).convert("P")]
    model = Spy(x)
    assert ImageExplainer(model, data).anchor(x).certified
    assert {(image.mode, image.size) for image in model.images} == {("RGB", x.size)}


def test_a_segment_function_gets_the_users_image(quadrants):
    x, seen = torch.tensor(noise((3, 16, 16))), []
    explainer = ImageExplainer(Spy(x), segments=lambda image: seen.append(image) or quadrants)
    assert ids(explainer.anchor(x)) == [1]
    assert torch.equal(seen[0], x)


@pytest.mark.parametrize("size", [(8, 8), (28, 28), (9, 300), (700, 500)])
@pytest.mark.parametrize("kind", ["photo", "grey", "noise", "flat"])
def test_default_segments_suit_any_image(size, kind, photo):
    x = np.asarray(Image.fromarray(photo).resize(size))
    x = {"photo": x, "grey": x.mean(axis=2), "noise": noise(x.shape), "flat": 0 * x}[kind]
    _, areas = np.unique(ImageExplainer(len).segments(x), return_counts=True)
    assert 8 <= len(areas) <= 40 and areas.max() <= areas.sum() / 4


def test_one_pixel_is_an_image():
    x = np.ones((1, 1))
    assert len(ImageExplainer(Spy(x)).anchor(x).conditions) == 1


X = noise((16, 16, 3))


@pytest.mark.parametrize(
    ("x", "options", "generator", "message"),
    [
        ("dog.jpg", {}, None, "PIL.Image.open"),
        ((X, X), {}, None, "custom domains"),
        (X[None], {}, None, r"x\[0\]"),
        (X.ravel(), {}, None, "Reshape"),
        (X[:0], {"channel_axis": 2}, None, "empty"),
        (np.full((8, 8), np.nan), {}, None, "NaN"),
        (X, {"channel_axis": 3}, None, "one image"),
        (X, {"segments": np.zeros((4, 4), int)}, None, "height and width"),
        (X, {"segments": np.full((16, 16), 0.5)}, None, "whole number"),
        (X, {"segments": 2.5}, None, "whole number"),
        (X, {"segments": "slic"}, None, "whole number"),
        (X, {"segments": np.arange(6400).reshape(80, 80)}, None, "limit"),
        (X, {"data": X}, None, "batch of images"),
        (X, {"data": []}, None, "no images"),
        (X, {"data": [X]}, None, "no image but"),
        (X, {"data": [X[..., 0]]}, None, "channels"),
        (X / 255, {"data": [X[::-1]]}, None, "scale"),
        (Image.fromarray(X), {"data": [X / 255]}, None, "scale"),
        (X, {}, Superimpose(), "needs other images"),
        (X, {}, Fill(300), "cannot hold"),
        (X, {}, Fill(0.5), "cannot hold"),
        (X, {}, Fill((1, 2)), "3 channels"),
        (X, {}, limpet.generators.VAE(), "cannot make anchors"),
    ],
)
def test_bad_input_is_refused_before_the_model_is_called(x, options, generator, message):
    with pytest.raises(InputError, match=message):
        ImageExplainer(pytest.fail, **options).anchor(x, generator=generator)


def test_an_unknown_colour_is_refused():
    with pytest.raises(InputError, match="blur"):
        Fill("blurry")


def test_importing_limpet_loads_no_image_library():
    code = "import sys, limpet; sys.exit(bool({'torch', 'skimage', 'PIL'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def brightness(batch):
    return [int(image.mean() > 0.5) for image in batch]


UNIT = np.random.default_rng(0).random((5, 1, 12, 12))
NORMALISED = (UNIT[0] - 0.13) / 0.31
PAIRS = torch.utils.data.TensorDataset(torch.tensor(UNIT), torch.arange(5))


@pytest.mark.parametrize(
    ("data", "x", "generator", "message"),
    [
        (UNIT, NORMALISED, None, "on the scale that the model takes"),
        (None, NORMALISED, Fill(255), "on the image's own scale"),
        (UNIT, UNIT[0, 0], None, r"such as x\[None\]"),
        (PAIRS, UNIT[0], None, "data must hold images.*item.0. for item in dataset"),
        (torch.utils.data.DataLoader(PAIRS), UNIT[0], None, "data cannot be a DataLoader"),
    ],
)
def test_data_or_a_colour_that_does_not_suit_the_image_is_refused(data, x, generator, message):
    with pytest.raises(InputError, match=message):
        ImageExplainer(brightness, data).anchor(x, generator=generator)


def test_segments_can_be_a_count(photo):
    few, many = (ImageExplainer(brightness, segments=n).segments(photo) for n in (10, 60))
    assert few.min() == 1 and 5 <= few.max() <= 15 and 40 <= many.max() <= 80


def test_fill_takes_a_colours_name(photo):
    anchor = ImageExplainer(brightness).anchor(photo, generator=Fill("red"))
    assert (anchor.examples == (255, 0, 0)).all(axis=-1).mean() > 0.2

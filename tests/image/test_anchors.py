import json
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import ndimage

import limpet
from limpet import ImageExplainer, InputError
from limpet.generators import Fill

CORNER = np.s_[2:8, 2:8]


def sees_mark(batch):
    return np.array([image[CORNER].min() == 255 for image in batch])


def marked(image):
    image = image.copy()
    image[CORNER] = 255
    return image


def ids(anchor):
    return {condition.segment for condition in anchor.conditions}


@pytest.fixture(scope="module")
def mark(photo):
    return ImageExplainer(sees_mark).anchor(marked(photo))


@pytest.mark.parametrize("with_data", [False, True])
def test_a_corner_mark_is_caught(photo, with_data):
    x = marked(photo)
    explainer = ImageExplainer(sees_mark, [photo[::-1], 255 - photo, x] if with_data else None)
    anchor = explainer.anchor(x)
    assert anchor.certified and ids(anchor) == set(explainer.segments(x)[CORNER].flat)
    assert "top left" in str(anchor)


@pytest.mark.parametrize("white", [255, 1.0])
def test_a_flat_white_background_is_caught_and_the_mean_fill_says_it_is_blind(photo, white):
    x = np.full(photo.shape, 255, np.uint8)
    x[:50, 50:110] = photo[50:100, 50:110]
    x = x if white == 255 else x / 255

    def sees_snow(batch):
        return (batch[:, 80:] == white).mean(axis=(1, 2, 3)) > 0.7

    explainer = ImageExplainer(sees_snow)
    anchor = explainer.anchor(x)
    assert anchor.certified and not anchor.notes
    assert set() < ids(anchor) <= set(explainer.segments(x)[80:].flat)
    blind = explainer.anchor(x, generator=Fill("mean"))
    assert not blind.conditions and "barely changes" in str(blind)


@pytest.mark.parametrize(
    ("colour", "painted"),
    [("grey", [128, 128, 128, 255]), ("black", [0, 0, 0, 255]), ((9, 8, 7, 0), [9, 8, 7, 0])],
)
def test_a_fill_is_opaque_unless_told_otherwise(colour, painted, quadrants):
    x = np.full((16, 16, 4), 255, np.uint8)
    explainer = ImageExplainer(lambda batch: [0] * len(batch), segments=quadrants)
    examples = explainer.anchor(x, generator=Fill(colour)).examples
    assert np.unique(examples.reshape(-1, 4), axis=0).tolist() == [painted, [255] * 4]


def test_each_segment_is_hidden_and_named_under_its_own_id(quadrants):
    for segment in (1, 4, 9, -2):

        def model(batch, inside=quadrants == segment):
            return batch[:, inside].min(axis=1) == 1

        anchor = ImageExplainer(model, segments=quadrants).anchor(np.ones((16, 16)))
        assert anchor.to_dict()["conditions"] == [{"segment": segment}]


def test_certificates_on_digits_survive_an_audit(digits):
    train, test, model = digits
    explainer, rng = ImageExplainer(model, train), np.random.default_rng(0)
    for x in test[:5]:
        anchor, mask = explainer.anchor(x), explainer.segments(x)
        kept = rng.random((4000, mask.max() + 1)) < 0.5
        kept[:, list(ids(anchor))] = True
        draws = np.where(kept[:, mask], x, train[rng.integers(len(train), size=4000)])
        assert anchor.certified and anchor.conditions
        assert (model(draws).argmax(axis=1) == anchor.prediction).mean() > 0.94


def test_examples_and_exceptions_are_what_the_model_saw(photo):
    explainer = ImageExplainer(sees_mark)
    anchor = explainer.check([], marked(photo))
    assert anchor.status == "refuted"
    assert sees_mark(anchor.examples).tolist() == [True] * len(anchor.example_records) != []
    assert sees_mark(anchor.exceptions).tolist() == [False] * len(anchor.exception_records) != []


def test_a_rule_applies_where_its_segments_have_the_same_pixels(mark, photo):
    elsewhere = marked(photo)
    elsewhere[-20:] = 0
    assert mark.applies([elsewhere, photo, photo[:50]]).tolist() == [True, False, False]
    assert mark.applies(mark.examples).all()


def test_a_saved_anchor_is_equal_and_can_be_checked_alone(mark, tmp_path):
    mark.save(tmp_path / "a.json")
    assert limpet.load(tmp_path / "a.json") == mark == pickle.loads(pickle.dumps(mark))
    assert ImageExplainer(sees_mark).check(tmp_path / "a.json").certified
    assert ImageExplainer(lambda b: b[:, -1, -1, 0] != 128).check(mark).status == "refuted"


def test_a_saved_anchor_is_not_checked_on_other_segments(mark, photo):
    with pytest.raises(InputError, match="other places"):
        ImageExplainer(sees_mark).check(mark, marked(photo[::-1]))
    shared = ImageExplainer(sees_mark, segments=mark.schema.mask())
    assert shared.check(mark, marked(photo[::-1])).certified


def test_a_hand_written_rule_must_name_the_images_segments(quadrants):
    explainer, x = ImageExplainer(sees_mark, segments=quadrants), np.full((16, 16), 255)
    assert explainer.check([{"segment": 1}], x).certified
    with pytest.raises(InputError, match="-2, 1, 4, 9"):
        explainer.check([{"segment": 2}], x)


def test_a_function_target_explains_one_box_of_a_detector():
    x = np.zeros((32, 32))
    x[2:6, 2:6] = x[26:30, 18:22] = 1

    def detector(batch):
        found = (ndimage.find_objects(ndimage.label(image > 0.9)[0]) for image in batch)
        return [[{"top": rows.start, "left": cols.start} for rows, cols in f] for f in found]

    explainer = ImageExplainer(
        detector, segments=np.kron(np.arange(16).reshape(4, 4), np.ones((8, 8)))
    )
    anchor = explainer.anchor(x, target=lambda boxes: {"top": 26, "left": 18} in boxes)
    assert anchor.certified and ids(anchor) == {14}


def test_one_seed_gives_one_answer_even_after_pickling(photo):
    explainer = ImageExplainer(sees_mark, [photo[::-1], 255 - photo], random_state=3)
    first = explainer.anchor(marked(photo))
    assert first.conditions and pickle.loads(pickle.dumps(explainer)).anchor(marked(photo)) == first


def test_a_large_image_costs_one_batch_and_gives_a_small_result(photo):
    x = marked(photo.repeat(10, axis=0).repeat(10, axis=1))
    explainer = ImageExplainer(sees_mark)
    explainer.segments(photo)  # so that imports are not counted
    tracemalloc.start()
    anchor = explainer.anchor(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert anchor.certified and peak < 10 * x.nbytes
    assert len(json.dumps(anchor.to_dict())) < x.nbytes / 4
    assert anchor.examples.shape[1:] == (357, 534, 3) and "357 × 534" in str(anchor)
    with pytest.raises(InputError, match="Resize it first"):
        explainer.counterfactuals(x)
    assert anchor.applies([x])[0] and explainer.check(anchor, x).certified
    with pytest.raises(InputError, match="Give it as x"):
        explainer.check(anchor)


@pytest.mark.parametrize("scores", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_rule_has_no_segment_that_the_model_never_reads(scores, seed):
    rng = np.random.default_rng(0)
    others = rng.random((8, 1, 1)) + rng.normal(0, 0.05, (8, 5, 5))
    mask = np.arange(25).reshape(5, 5)

    def centre_is_light(batch):
        light = batch[:, 1:4, 1:4].mean(axis=(1, 2)) - 0.6
        return np.column_stack([-light, light]) if scores else light > 0

    explainer = ImageExplainer(centre_is_light, others, segments=mask, random_state=seed)
    anchor = explainer.anchor(np.full((5, 5), 0.75))
    assert anchor.certified
    assert {condition.segment for condition in anchor.conditions} <= set(mask[1:4, 1:4].flat)


def test_an_empty_rule_says_when_the_fill_itself_gets_the_prediction(photo):
    anchor = ImageExplainer(sees_mark).anchor(photo)
    assert not anchor.conditions and "same with the whole image replaced" in str(anchor)


def test_a_summary_says_which_image_a_rule_means(quadrants):
    images = np.random.default_rng(0).integers(200, size=(2, 16, 16), dtype=np.uint8)
    images[1] = marked(images[1])
    summary = ImageExplainer(sees_mark, segments=quadrants).summarize(images[[0, 1, 1, 1, 1]])
    assert "segment 1 (top left) is as in image 1" in str(summary)
    assert "is as in image 1" in summary._repr_html_()

"""A checkpoint resumes its own batch, and no other."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import limpet


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture(scope="module")
def finished(explainer, xs, tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "run.jsonl"
    explainer.anchor_many(xs, checkpoint=path)
    return path.read_bytes()


def test_only_lost_lines_are_done_again(model, data, xs, alone, path, finished):
    lines = finished.splitlines(keepends=True)
    lost = [int(json.loads(lines[line])["task"].split()[1]) for line in (3, -1)]
    path.write_bytes(b"".join([*lines[:3], b"\0\0damaged\n", *lines[4:-1], lines[-1][:50]]))
    asked = []
    ex = limpet.TabularExplainer(lambda rows: asked.extend(rows.ref) or model(rows), data)
    assert ex.anchor_many(xs, checkpoint=path) == alone
    # Every row is asked about once to recognise the model.
    assert [row for row in range(8) if asked.count(xs.ref[row]) > 1] == sorted(lost)
    assert json.loads(path.read_bytes().splitlines()[-1])["result"]["kind"] == "Anchor"


SCRIPT = """
import os, signal, sys
import numpy as np
import limpet

def model(rows):
    if __name__ == "__main__" and os.path.exists(path) and open(path).read().count("\\n") > 5:
        os.kill(os.getpid(), signal.SIGKILL)
    return rows.sum(axis=1) > 0

data = np.random.default_rng(0).normal(size=(2000, 2))
explainer = limpet.TabularExplainer(model, data)
options = {"reuse": True, "target": lambda output: int(output)}
if __name__ == "__main__":
    path = sys.argv[1]
    explainer.anchor_many(data[:60], checkpoint=path, **options)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_process_resumes_to_the_same_results(path):
    assert subprocess.run([sys.executable, "-c", SCRIPT, path]).returncode == -signal.SIGKILL
    kept, script = path.read_bytes(), {"__name__": "resumed"}
    exec(SCRIPT, script)
    explainer, xs, options = script["explainer"], script["data"][:60], script["options"]
    resumed = explainer.anchor_many(xs, checkpoint=path, **options)
    assert resumed == explainer.anchor_many(xs, **options)
    assert path.read_bytes().startswith(kept)
    tasks = [json.loads(line)["task"] for line in path.read_text().splitlines()[1:]]
    assert len(tasks) == len(set(tasks)) > 5


def test_a_full_disk_loses_no_result(explainer, xs, alone, path, finished):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(finished) // 2, usual[1]))
    try:
        with pytest.warns(UserWarning, match="Cannot write to the checkpoint"):
            batch = explainer.anchor_many(xs, checkpoint=path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert batch == alone
    assert explainer.anchor_many(xs, checkpoint=path) == alone
    assert len([json.loads(line) for line in path.read_text().splitlines()]) == 9


def test_another_batch_is_refused(model, data, explainer, xs, path, finished):
    path.write_bytes(finished)
    other = limpet.TabularExplainer
    attempts = [
        (explainer, xs[::-1], {}, "other inputs"),
        (explainer, xs, {"precision": 0.9}, "other settings"),
        (explainer, xs, {"reuse": True}, "other settings"),
        (other(model, data, random_state=1), xs, {}, "other settings"),
        (other(model, data[1:]), xs, {}, "other data"),
        (other(lambda rows: np.where(rows.age > 20, "yes", "no"), data), xs, {}, "a model"),
    ]
    for ex, rows, options, message in attempts:
        with pytest.raises(limpet.InputError, match=message):
            ex.anchor_many(rows, checkpoint=path, **options)
    assert path.read_bytes() == finished


def test_functions_are_told_apart_and_given_back(explainer, xs, path):
    def run(transform):
        return explainer.surrogate_many(xs[:1], checkpoint=path, transform=transform)[0]

    first, resumed = run(lambda rows: rows[["age"]] ** 2), run(lambda rows: rows[["age"]] ** 2)
    assert np.array_equal(first.predict(xs), resumed.predict(xs))
    with pytest.raises(limpet.InputError, match="other settings"):
        run(lambda rows: rows[["age"]] ** 3)


def test_a_file_that_is_no_checkpoint_is_left_alone(explainer, xs, path):
    path.write_text("age,job\n31,nurse")
    with pytest.raises(limpet.InputError, match="not a limpet checkpoint"):
        explainer.anchor_many(xs, checkpoint=path)
    assert path.read_text() == "age,job\n31,nurse"


def test_texts_and_images_resume_and_know_their_data(tmp_path):
    images = np.random.default_rng(0).random((4, 8, 8))
    mask = np.eye(8, dtype=int)

    def of_images(data):
        ex = limpet.ImageExplainer(lambda b: b[:, 0, 0] > 0.6, data, segments=mask)
        return ex.anchor_many(images[:1], checkpoint=tmp_path / "images")

    def of_texts(data):
        ex = limpet.TextExplainer(lambda b: ["good" in text for text in b], data)
        return ex.anchor_many(["a good film"], checkpoint=tmp_path / "texts")

    for run, data in [(of_images, images), (of_texts, ["good", "bad"])]:
        assert run(data) == run(data)
        with pytest.raises(limpet.InputError, match="other data"):
            run(data[1:])

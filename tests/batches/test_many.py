"""A batch gives what single calls give, wherever it runs, and loses nothing."""

import os
import threading

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest

import limpet


def test_a_batch_equals_single_calls_in_any_order(explainer, xs, alone):
    assert explainer.anchor_many(xs) == alone
    assert explainer.anchor_many(xs[::-1]) == alone[::-1]
    assert explainer.anchor_many(xs[:0]) == []


def test_explanations_share_calls(model, data, xs, alone):
    calls = []
    ex = limpet.TabularExplainer(lambda rows: calls.append(len(rows)) or model(rows), data)
    batch = ex.anchor_many(xs)
    assert batch.cost.rows == sum(calls)
    assert len(calls) < batch.cost.calls / 2


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_rows_are_read_together_as_they_are_alone(data, unseen, convert):
    def dress(rows):
        joined = pd.Timestamp("2020-01-01") + pd.to_timedelta(rows.age, "D")
        return rows.assign(joined=joined, a=rows.age > 30, b=rows.age <= 30)

    domain = limpet.TabularExplainer(len, convert(dress(data)), groups={"g": ["a", "b"]}).domain
    rows = dress(unseen[:40]).assign(job=["baker", None, *unseen.job[2:40]], debt=0.1)
    rows = convert(rows[rows.columns[::-1]])
    assert list(domain.crowd(rows).fingerprints()) == [
        domain.fingerprint(domain.read(row)) for row in domain.split(rows)
    ]


def test_surrogates_equal_single_calls_and_make_one_table(explainer, xs):
    rows = xs[:3].set_axis(["a", "b", "c"])
    batch = explainer.surrogate_many(rows, max_features=2)
    assert batch == [explainer.surrogate(rows.loc[name], max_features=2) for name in "abc"]
    assert batch.to_frame().loc["b", "weight_age"] == batch[1].weights["age"]


def test_texts_and_images_run_in_batches():
    texts = ["a good film", "not good at all", "dull"]
    ex = limpet.TextExplainer(lambda batch: ["good" in text for text in batch])
    assert ex.anchor_many(texts) == [ex.anchor(text) for text in texts]
    assert set(ex.surrogate_many(texts).to_frame().weights[0]) == {"a", "good", "film"}
    images = np.random.default_rng(0).random((3, 8, 8))
    ex = limpet.ImageExplainer(lambda b: b[:, 0, 0] > 0.6, segments=np.eye(8, dtype=int))
    assert ex.anchor_many(images) == [ex.anchor(image) for image in images]


@pytest.mark.parametrize("reuse", [False, True])
def test_failed_rows_are_reported_in_place(model, data, xs, alone, reuse, tmp_path):
    def picky(rows):
        if (rows.ref == xs.ref[2]).any():
            raise RuntimeError("no record of this customer")
        return model(rows)

    rows = xs.astype({"age": object})
    rows.loc[5, "age"] = "old"
    with pytest.warns(UserWarning, match="2 of 8 inputs could not be explained"):
        batch = limpet.TabularExplainer(picky, data).anchor_many(rows, reuse=reuse)
    assert list(batch.failures) == [2, 5]
    assert isinstance(batch[2].exception, RuntimeError)
    frame = batch.to_frame()
    assert frame.status.tolist() == ["failed" if row in (2, 5) else "certified" for row in range(8)]
    assert "'old'" in frame.error[5]
    assert batch[0] == alone[0]
    batch.save(tmp_path / "batch.jsonl")
    assert limpet.load(tmp_path / "batch.jsonl") == batch


def test_a_saved_batch_keeps_its_index(explainer, xs, tmp_path):
    batch = explainer.anchor_many(xs.set_axis(list("stuvwxyz")))
    batch.save(tmp_path / "batch.jsonl")
    pd.testing.assert_frame_equal(
        limpet.load(tmp_path / "batch.jsonl").to_frame(), batch.to_frame()
    )
    assert ">z</th>" in batch._repr_html_()
    with pytest.raises(limpet.InputError, match="JSON Lines"):
        batch.save(tmp_path / "batch.json")
    with pytest.raises(limpet.InputError, match="for batches"):
        batch[0].save(tmp_path / "batch.jsonl")
    with pytest.raises(limpet.InputError, match="writes a page"):
        batch[0].save(tmp_path / "anchor.html")
    with pytest.raises(limpet.InputError, match="one by one"):
        explainer.check(batch)
    explainer.anchor_many(xs, checkpoint=tmp_path / "work.jsonl")
    with pytest.raises(limpet.InputError, match="starts a checkpoint"):
        limpet.load(tmp_path / "work.jsonl")


def test_mistakes_in_the_whole_call_raise(explainer, xs):
    with pytest.raises(limpet.InputError, match="lacks the columns 'age'"):
        explainer.anchor_many(xs.drop(columns="age"))
    with pytest.raises(limpet.InputError, match="n_jobs"):
        explainer.anchor_many(xs, n_jobs=0)
    with pytest.raises(TypeError, match="precison"):
        explainer.anchor_many(xs, precison=0.9)


def test_ctrl_c_hands_over_what_was_finished(model, data, unseen):
    def impatient(rows):
        if (rows.ref == unseen.ref[69]).any():
            raise KeyboardInterrupt
        return model(rows)

    with pytest.raises(KeyboardInterrupt) as stopped:
        limpet.TabularExplainer(impatient, data).anchor_many(unseen[:70])
    results = stopped.value.results
    assert len(results) == 70
    assert results[69].status == "failed"
    assert any(result.certified for result in results)


def test_progress_shows_only_when_wanted(model, data, xs, capsys):
    limpet.TabularExplainer(model, data).anchor_many(xs[:2])
    assert capsys.readouterr() == ("", "")
    ex = limpet.TabularExplainer(model, data, progress=True)
    ex.anchor_many(xs[:2])
    rows = ex.anchor(xs[:1]).cost.rows
    out, err = capsys.readouterr()
    assert not out
    assert "2 of 2 explained" in err
    assert f"{rows:,} rows sent to the model" in err


def test_a_model_that_cannot_be_pickled_runs_on_threads(model, data, xs, alone):
    lock = threading.Lock()

    def guarded(rows):
        with lock:
            return model(rows)

    ex = limpet.TabularExplainer(guarded, data)
    with pytest.raises(limpet.InputError, match="threading"):
        ex.anchor_many(xs, n_jobs=2)
    with joblib.parallel_config(backend="threading"):
        assert ex.anchor_many(xs, n_jobs=3) == alone


def test_processes_get_the_model_once_and_change_no_result(
    model, data, unseen, explainer, tmp_path
):
    class Logged:
        def __call__(self, rows):
            return model(rows)

        def __setstate__(self, state):
            with open(tmp_path / "arrivals", "a") as log:
                print(os.getpid(), file=log)

        def __getstate__(self):
            return True

    batch = limpet.TabularExplainer(Logged(), data).anchor_many(unseen, n_jobs=2, reuse=True)
    assert batch == explainer.anchor_many(unseen, reuse=True)
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert len(arrivals) == len(set(arrivals)) > 0


def test_a_killed_dask_worker_loses_nothing(model, data, xs, alone, tmp_path):
    distributed = pytest.importorskip("distributed")
    mark, ref = tmp_path / "killed", xs.ref[6]

    def dies_once(rows):
        if (rows.ref == ref).any() and not mark.exists():
            mark.touch()
            os._exit(1)
        return model(rows)

    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert limpet.TabularExplainer(dies_once, data).anchor_many(xs, n_jobs=-1) == alone
    assert mark.exists()

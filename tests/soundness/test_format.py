"""What users have saved must go on loading."""

import importlib
import json
import pkgutil
from dataclasses import dataclass

import pytest

import limpet
from limpet.results import Result
from limpet.values import Value
from tests.soundness.specimens import FOLDER, explainers

FILES = sorted(FOLDER.glob("*.json"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_of_format_1_loads_with_nothing_lost(path):
    result = limpet.load(path)
    assert str(result) and result.to_dict() == json.loads(path.read_text())


def test_a_batch_of_format_1_loads_with_nothing_lost(tmp_path):
    batch = limpet.load(FOLDER / "table_batch.jsonl")
    batch.save(tmp_path / "again.jsonl")
    assert batch[0].certified and list(batch.failures) == [1]
    assert (tmp_path / "again.jsonl").read_text() == (FOLDER / "table_batch.jsonl").read_text()


def test_there_is_a_file_of_every_kind_of_result():
    kinds = {kind for kind in Result.__subclasses__() if kind.__module__.startswith("limpet.")}
    assert {type(limpet.load(path)) for path in FILES} == kinds


def test_a_saved_anchor_still_applies_and_holds():
    for domain, (explainer, _, xs) in explainers().items():
        anchor = limpet.load(FOLDER / f"{domain}_anchor.json")
        assert 0 < anchor.applies(xs).sum() < len(xs)
        assert explainer.check(anchor, precision=0.9).certified


def descendants(kind):
    return {kind}.union(*map(descendants, kind.__subclasses__()))


def test_every_saved_class_has_its_own_name_and_is_known_on_import():
    known = set(Value.kinds.values())
    for module in pkgutil.walk_packages(limpet.__path__, "limpet."):
        if not module.name.endswith(("__main__", "model.modules", "manifold.vae")):  # need torch
            importlib.import_module(module.name)
    own = {kind for kind in descendants(Value) if kind.__module__.startswith("limpet.")} - {Value}
    assert len({kind.__name__ for kind in own}) == len(own) and own <= known


def test_a_users_class_cannot_take_one_of_those_names():
    with pytest.raises(TypeError, match="another name"):

        @dataclass(frozen=True)
        class Mask(limpet.generators.Generator):
            pass

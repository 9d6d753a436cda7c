"""Damaged files and rules get an InputError, and nothing else."""

import base64
import copy
import json
import random
import tracemalloc
import zlib
from contextlib import suppress

import pytest

import limpet
from tests.soundness.specimens import explainers, specimens

ODD = [
    *(None, True, 0, -1, 1, 7, 0.5, -1e308, 10**9, 10**400, "", "x", "\ud800", "O", "V999999999"),
    *([], [[]], [None], [0, 0, 0], ["a"], {}, {"kind": "os.system"}, {"kind": "Cost"}),
    *({"kind": "float", "value": text} for text in ("nan", "inf")),
    *({"kind": "dict", "items": items} for items in ([["a", 1]], [1])),
    *({"segment": 4}, {"text": "cold"}, {"feature": "age"}, {"position": 0, "tag": "c"}),
]
PARTS = ("examples", "exceptions", "favourable", "unfavourable", "weights", "intercept", "changes")


@pytest.fixture(scope="module")
def saved():
    return {name: result.to_dict() for name, result in specimens().items()}


@pytest.fixture(scope="module")
def domains():
    return explainers()


def places(data):
    """Every (container, key) in JSON data."""
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])


def damaged(data, rng):
    data = json.loads(json.dumps(data))
    everywhere = list(places(data))
    container, key = rng.choice(everywhere)
    other, its_key = rng.choice(everywhere)
    if (how := rng.random()) < 0.2:
        del container[key]
    else:
        container[key] = copy.deepcopy(other[its_key] if how < 0.4 else rng.choice(ODD))
    return data


def use(result, xs):
    """All that a user does with a result. It may refuse, but only with an InputError."""
    str(result)
    assert result == result
    for name in PARTS:
        with suppress(limpet.InputError):
            if hasattr(type(result), name):
                getattr(result, name)
    for name, arguments in {"applies": [xs], "predict": [xs], "to_sql": []}.items():
        with suppress(limpet.InputError):
            if hasattr(result, name):
                getattr(result, name)(*arguments)


@pytest.fixture
def load(tmp_path):
    def load(data):
        path = tmp_path / "result.json"
        path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return limpet.load(path)

    return load


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_is_refused_or_works(saved, domains, load):
    rng, loaded = random.Random(0), 0
    for name, data in saved.items():
        for _ in range(40):
            try:
                result = load(damaged(data, rng))
            except limpet.InputError as error:
                assert "result.json" in str(error)
                continue
            use(result, domains[name.partition("_")[0]][2])
            loaded += 1
    assert 0 < loaded < 20 * len(saved)


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"null", b"\xff\xfe\x00", b"[" * 10**5, b"cos\nsystem\n(S'true'\ntR."]
)
def test_a_file_of_another_kind(load, content):
    with pytest.raises(limpet.InputError, match="not a limpet result"):
        load(content)


def test_a_file_cut_short(saved, load):
    text = json.dumps(saved["table_anchor"]).encode()
    for length in range(1, len(text), 97):
        with pytest.raises(limpet.InputError, match="damaged"):
            load(text[:length])


def test_a_newer_file_asks_for_an_upgrade(saved, load):
    with pytest.raises(limpet.InputError, match=r"format 2.*Upgrade"):
        load(saved["text_anchor"] | {"format": 2, "novelty": 1})


def test_a_small_file_cannot_unpack_to_a_huge_image(saved, load):
    data = copy.deepcopy(saved["image_anchor"])
    data["schema"]["image"]["packed"] = base64.b64encode(zlib.compress(bytes(10**8), 1)).decode()
    tracemalloc.start()
    try:
        with pytest.raises(limpet.InputError):
            load(data).examples  # noqa: B018
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("domain", ["table", "text", "image"])
def test_a_damaged_rule_is_refused_or_checked(saved, domains, domain):
    (explainer, x, xs), rng, checked = domains[domain], random.Random(0), 0
    anchor = saved[f"{domain}_anchor"]
    for _ in range(150):
        rule = damaged(rng.choice([anchor["conditions"]] * 3 + [anchor]), rng)
        try:
            result = explainer.check(rule, rng.choice([x, None]), prediction=True, budget=20)
        except limpet.InputError:
            continue
        use(limpet.Anchor.from_dict(result.to_dict()), xs)
        checked += 1
    assert checked

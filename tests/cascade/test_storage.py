import json
from dataclasses import replace

import numpy as np
import pytest

from surveil import Detector
from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import Exemplars, Model
from surveil.cascade.storage import load_model, save_model
from surveil.cascade.variants import MASKS, Variant
from surveil.errors import InputError
from tests import oracles


@pytest.fixture
def model():
    main = oracles.random_cascade()
    exemplars = Exemplars(np.ones((30, 4), np.float32), np.array([True, False] * 2), 3)
    lower = replace(Variant("lower", MASKS["lower"]).apply(main), posterior="comb", exemplars=exemplars)
    turned = replace(Variant(rotation=Rotation(30, 10)).apply(main), calibration=(1.5, -3.0))
    return Model((main, lower, turned), 3, card={"note": "é"}, derived_step=2)


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, header=None, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    arrays["header"] = np.frombuffer(text.encode(), np.uint8)
    np.savez(path, **arrays | {name: change(arrays.get(name)) for name, change in changes.items()})


def test_a_model_comes_back_whole(model, saved):
    loaded = load_model(saved)
    assert (loaded.card, loaded.scales_per_octave, loaded.derived_step) == ({"note": "é"}, 3, 2)
    for one, other in zip(model.cascades, loaded.cascades, strict=True):
        assert one.shares(other)
        for name in "box", "nested", "posterior", "calibration", "occlusion", "rotation", "available", "thresholds":
            assert np.array_equal(getattr(one, name), getattr(other, name))
    np.testing.assert_equal(loaded.cascades[1].exemplars, model.cascades[1].exemplars)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("0/weak/cells", lambda a: a + 16, "outside its window"),
        ("0/weak/leaves", lambda a: a[:, :8], "leaves should be"),
        ("0/weak/splits", lambda a: a.astype(np.int64), "splits should be"),
        ("0/levels", lambda a: a + 1, "out of order"),
        ("0/levels", lambda a: a - 1, "out of order"),
        ("0/0/thresholds", lambda a: a * np.nan, "not finite"),
        ("0/1/exemplars", lambda a: a[:5], "exemplars should be"),
        ("0/1/available", lambda a: np.array([{}]), "damaged"),  # would need pickle
    ],
)
def test_arrays_that_would_send_a_kernel_out_of_bounds_are_refused(saved, name, change, cause):
    rewrite(saved, **{name: change})
    with pytest.raises(InputError, match=cause):
        load_model(saved)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"version": 99}, "newer surveil"),
        ({"format": "other"}, "not a surveil model"),
        ({"views": []}, "poses"),
        ({"views": 3}, "damaged"),
        ({"scales_per_octave": 0}, "scales"),
        ({"derived_step": 0}, "one row in"),
    ],
)
def test_a_bad_header_is_refused(saved, header, cause):
    rewrite(saved, header)
    with pytest.raises(InputError, match=cause):
        load_model(saved)


def test_a_damaged_verifier_is_refused(saved):
    rewrite(saved, **{"verifier/0/weights": lambda _: np.zeros((3, 3, 1, 16), np.float16)})
    with pytest.raises(InputError, match="verifier is damaged"):
        Detector(saved)


def test_a_damaged_file_is_refused_or_harmless(saved):
    whole, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    for trial in range(150):
        data, at = bytearray(whole), rng.integers(len(whole))
        data[at] ^= 0xFF
        saved.write_bytes(data[:at] if trial % 5 == 0 else data)
        try:
            load_model(saved)
        except InputError as error:
            assert str(saved) in str(error)
            refused += 1
    assert refused > 75


def test_foreign_and_missing_files_are_named(tmp_path):
    np.savez(tmp_path / "other.npz", a=np.zeros(3))
    (tmp_path / "haar.xml").write_text("<opencv_storage/>")
    for name in "other.npz", "haar.xml":
        with pytest.raises(InputError, match=f"{name}: not a surveil model"):
            load_model(tmp_path / name)
    with pytest.raises(InputError, match=r"shipped models are .*default"):
        load_model("defualt")

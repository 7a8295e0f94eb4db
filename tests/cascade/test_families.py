"""The covariance and look-up families, against slow and obvious versions of them."""

from dataclasses import replace

import numpy as np
import pytest

from surveil.cascade import lookups
from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import Model, Search
from surveil.cascade.patches import Grid, trace, weak_values
from surveil.cascade.storage import load_model, save_model
from surveil.detection.octaves import build_octaves
from surveil.detection.scan import SUMS, Scanner
from surveil.errors import InputError
from tests import oracles
from tests.cascade.test_storage import rewrite
from tests.families import cascade_of, covariance_vector, lookup_block, random_covariances, random_lookups

FAMILIES = [random_covariances, random_lookups]


def patches_for(weak):
    """Textures, and the pictures that push the sums hardest."""
    side, rng = weak.geometry.patch, np.random.default_rng(0)
    y, x = np.indices((side, side))
    extremes = [0 * x, 0 * x + 255, 255 * (x < side // 2), 255 * (x // 2 % 2), 255 * ((x + y) % 2)]
    noise = [255 * rng.integers(0, 2, (side, side)), rng.integers(100, 103, (side, side))]
    return np.array([*extremes, *noise, *(oracles.texture((side, side), seed) for seed in range(40))], np.uint8)


def test_covariances_match_the_oracle():
    weak = random_covariances(20)
    weak.subwindows[:2] = (0, 0, 20, 18), (22, 22, 2, 2)  # the largest area, and the far corner
    patches = patches_for(weak)
    vectors = np.array([[covariance_vector(patch, part) for patch in patches] for part in weak.subwindows])
    np.testing.assert_allclose(weak_values(weak, patches), np.einsum("wpe,we->wp", vectors, weak.weights), atol=1e-4)


def test_lookups_match_the_oracle():
    weak = random_lookups(48)
    patches = patches_for(weak)
    for values, table, part, kind in zip(
        weak_values(weak, patches), weak.values, weak.subwindows, weak.kinds, strict=True
    ):
        assert values.tolist() == [table[lookup_block(patch, part, kind)] / 64 for patch in patches]


@pytest.mark.parametrize(
    ("kind", "middle", "bits"),
    [
        (lookups.CENSUS, 50, "100001110"),
        (lookups.CENSUS, 200, "000000000"),
        (lookups.MODIFIED_CENSUS, 200, "100011100"),  # the mean is 73.3
    ],
)
def test_the_census_of_the_tutorials_neighbourhood(kind, middle, bits):
    patch = np.zeros((1, 24, 24), np.uint8)
    patch[0, :3, :3] = [[90, 45, 50], [5, middle, 75], [89, 70, 36]]
    table = (np.arange(512) == int(bits[::-1], 2)).astype(np.int8)[None] * np.int8(64)
    weak = lookups.Lookups(np.array([[0, 0, 3, 3]], np.int16), np.array([kind], np.uint8), table)
    assert weak_values(weak, patch).item() == 1


@pytest.mark.parametrize("family", FAMILIES)
def test_an_occluder_changes_no_weak_classifier_beside_it(family):
    weak = family(60)
    patches, halo = patches_for(weak)[-10:], weak.geometry.halo
    covered = patches.copy()
    covered[:, 12 + 2 * halo :] = 255
    clear = weak.subwindows[:, 1] + weak.subwindows[:, 3] <= 12
    same = (weak_values(weak, patches) == weak_values(weak, covered)).all(axis=1)
    assert clear.any()
    assert same[clear].all()
    assert not same.all()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_window_scores_the_same_anywhere_on_a_tile_as_alone(family):
    """On a bright picture of many tiles, so that integral images wrap."""
    cascade = cascade_of(family(6), 2, -99)
    scanner, octaves = Scanner(Model((cascade,))), build_octaves(oracles.texture((260, 330)) | np.uint8(192))
    tiles = scanner.tiles((330, 260), 12)
    hits, _ = scanner.scan(octaves, tiles)
    assert len(hits) == tiles[:, 3] @ tiles[:, 4]
    some = hits[::101]
    np.testing.assert_array_equal(trace(cascade, scanner.patches(octaves, some))[1][:, -1], some[:, SUMS])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_grid_holds_each_windows_sum(family):
    weak = family(5)
    side, step = weak.geometry.patch, weak.geometry.step
    image = oracles.texture((side + 2 * step, side + 3 * step))
    windows = np.lib.stride_tricks.sliding_window_view(image, (side, side))[::step, ::step]
    expected = weak_values(weak, windows.reshape(-1, side, side)).sum(axis=0).reshape(3, 4)
    np.testing.assert_allclose(Grid(weak).sums(image), expected, atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_turned_subwindows_stay_valid_and_follow_the_nose(family):
    weak, rng = family(300), np.random.default_rng(0)
    np.testing.assert_array_equal(weak.moved(Rotation()).subwindows, weak.subwindows)
    for _ in range(50):
        weak.moved(Rotation(*rng.uniform(-90, 90, 2), tuple(rng.uniform(0.1, 1.5, 3)))).check()
    assert weak.moved(Rotation(30)).subwindows[:, 0].mean() > weak.subwindows[:, 0].mean() + 1


@pytest.mark.parametrize(
    ("family", "name", "change", "cause"),
    [
        *((family, "subwindows", lambda a: a + np.int16(6), "leaves its window") for family in FAMILIES),
        *((family, "subwindows", lambda a: a * 0, "too small") for family in FAMILIES),
        *((family, "subwindows", lambda a: a * 0 + np.int16(2**14 + 2), "leaves its window") for family in FAMILIES),
        (random_covariances, "subwindows", lambda a: a * 0 + np.int16(3), "off the grid"),
        (random_covariances, "weights", lambda a: a[:, :35], "weights should be"),
        (random_covariances, "weights", lambda a: a * np.float32(1e30), "out of range"),
        (random_lookups, "kinds", lambda a: a + np.uint8(1), "no known kind"),
        (random_lookups, "subwindows", lambda a: a * 0 + np.int16(5), "do not fill"),
        (random_lookups, "values", lambda a: a[:, :16], "values should be"),
    ],
)
def test_damaged_arrays_are_refused(tmp_path, family, name, change, cause):
    path, model = tmp_path / "model.npz", Model((cascade_of(family(16), 2, 0),))
    save_model(model, path)
    assert load_model(path).main.shares(model.main)
    rewrite(path, **{f"0/weak/{name}": change})
    with pytest.raises(InputError, match=cause):
        load_model(path)


@pytest.mark.parametrize("search", [[0, 1, 1], [3, 0, 1], [3, 1, float("nan")], [3, 1], "fast"])
def test_a_damaged_search_is_refused(tmp_path, search):
    path = tmp_path / "model.npz"
    save_model(replace(Model((cascade_of(random_lookups(4), 2, 0),)), search=Search(3, 2, 0.5)), path)
    assert load_model(path).search == (3, 2, 0.5)
    rewrite(path, {"search": search})
    with pytest.raises(InputError, match="damaged"):
        load_model(path)

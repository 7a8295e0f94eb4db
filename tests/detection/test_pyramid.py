import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from surveil.detection.octaves import build_octaves
from surveil.detection.pyramid import cut, new_resampler
from tests import oracles


def halved(image):
    height, width = np.array(image.shape) // 2
    return (image[: 2 * height, : 2 * width].reshape(height, 2, width, 2).sum((1, 3), dtype=int) + 2) // 4


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (67, 33), (130, 259)])
def test_octaves_are_means_of_four(shape):
    expected = oracles.texture(shape)
    octaves = build_octaves(expected, reuse=build_octaves(oracles.texture(shape, seed=1)).room)
    for start, width, height, pitch in octaves.shapes:
        rows = octaves.pixels[start : start + pitch * height].reshape(height, pitch)
        np.testing.assert_array_equal(rows[:, :width], expected)
        expected = halved(expected)


@pytest.mark.parametrize("seed", range(60))
def test_lazy_octaves_give_the_same_patches_and_nothing_of_the_picture_before(seed):
    rng = np.random.default_rng(seed)
    shape, limited = (*rng.integers(1, 400, 2), *[3] * (seed % 5 == 0)), seed % 5 > 2
    image, before = (rng.integers(0, 256, shape, np.uint8) for _ in range(2))
    scales = 2 ** rng.uniform(-2, 5, (4, 1))
    places, side = np.hstack([scales, rng.uniform(-60, 420, (4, 2)) / scales]), int(rng.integers(1, 50))
    lazy, whole = (
        build_octaves(image, build_octaves(before).room, limited, lazy=True),
        build_octaves(image, None, limited),
    )
    np.testing.assert_array_equal(cut(lazy, places, side, new_resampler()), cut(whole, places, side, new_resampler()))


def test_lazy_octaves_make_only_what_is_read():
    octaves = build_octaves(oracles.texture((480, 640)), lazy=True)
    cut(octaves, np.array([[2.0, 70, 34]]), 8, new_resampler())
    assert octaves.made.sum(axis=(1, 2))[:3].tolist() == [4, 1, 0]


@pytest.mark.parametrize("seed", range(40))
def test_resampling_is_bilinear_and_repeats_the_edge(seed):
    rng = np.random.default_rng(seed)
    image = source = oracles.texture(tuple(rng.integers(8, 150, 2)), seed)
    scale, side = 2 ** rng.uniform(-2, 3), int(rng.integers(1, 70))
    corner = rng.uniform(-90, 20 + 150 / scale, 2)
    (found,) = cut(build_octaves(image), np.array([[scale, *corner]]), side, new_resampler())
    while scale >= 2:
        source, scale = halved(source), scale / 2
    positions = (np.indices((side, side)) + corner[::-1, None, None] + 0.5) * scale - 0.5
    np.testing.assert_allclose(found, map_coordinates(source, positions, float, order=1, mode="nearest"), atol=2.5)

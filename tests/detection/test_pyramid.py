import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from surveil.detection.pyramid import build_octaves, cut, new_resampler
from tests import oracles


def halved(image):
    height, width = np.array(image.shape) // 2
    return (image[: 2 * height, : 2 * width].reshape(height, 2, width, 2).sum((1, 3), dtype=int) + 2) // 4


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (67, 33), (130, 259)])
def test_octaves_are_means_of_four(shape):
    expected = oracles.texture(shape)
    octaves = build_octaves(expected, reuse=build_octaves(oracles.texture(shape, seed=1)))
    for start, width, height in octaves.shapes:
        np.testing.assert_array_equal(octaves.pixels[start : start + width * height].reshape(height, width), expected)
        expected = halved(expected)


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

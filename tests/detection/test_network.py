import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from surveil.detection.network import CONTRAST_FLOOR, Network, forward
from tests import oracles

LAYERS = ((5, 2, 1, 16), (3, 1, 16, 32), (3, 2, 32, 48), (3, 1, 48, 16))


def random_arrays():
    rng, arrays = np.random.default_rng(0), {}
    for index, (size, stride, inputs, outputs) in enumerate(LAYERS):
        weights = rng.normal(0, 1 / size / inputs**0.5, (size, size, inputs, outputs)).astype(np.float16)
        arrays[f"{index}/weights"], arrays[f"{index}/stride"] = weights, np.array(stride)
        arrays[f"{index}/biases"] = rng.normal(0, 0.1, outputs).astype(np.float32)
    return arrays


def oracle(arrays, picture):
    x = ((picture - picture.mean()) / (picture.std() + CONTRAST_FLOOR))[..., None]
    for index, (size, stride, _, _) in enumerate(LAYERS):
        windows = sliding_window_view(np.maximum(x, 0) if index else x, (size, size), (0, 1))[::stride, ::stride]
        x = np.einsum("yxcij,ijco->yxo", windows, arrays[f"{index}/weights"]) + arrays[f"{index}/biases"]
    return x[0, 0]


def run(arrays, pictures):
    network, out = Network(arrays, 21), np.empty((len(pictures), 16), np.float32)
    forward(network.tables, pictures.reshape(-1, 21 * 21), network.new_scratch(), out)
    return out


@pytest.mark.parametrize("count", [0, 1, 7, 25])
def test_the_network_matches_the_oracle(count):
    arrays = random_arrays()
    pictures = np.array([oracles.texture((21, 21), seed) for seed in range(count)], np.uint8).reshape(-1, 21, 21)
    expected = np.reshape([oracle(arrays, picture) for picture in pictures], (-1, 16))
    np.testing.assert_allclose(run(arrays, pictures), expected, atol=0.01)


def test_outputs_stop_at_the_end_of_their_range_and_do_not_wrap():
    out = run(random_arrays() | {"3/biases": np.tile(np.float32([200, -200]), 8)}, oracles.texture((21, 21), 0)[None])
    np.testing.assert_allclose(out[0], np.tile([128, -128], 8), atol=0.01)


@pytest.mark.parametrize(
    "change", [{"1/stride": np.array(0)}, {"2/biases": np.zeros(32, np.float32)}, {"0/stride": np.array(1)}]
)
def test_layers_that_do_not_fit_are_refused(change):
    with pytest.raises(ValueError, match="verifier's"):
        Network(random_arrays() | change, 21)

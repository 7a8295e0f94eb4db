from dataclasses import replace

import numpy as np
import pytest

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import Cascade, Exemplars
from surveil.cascade.patches import trace, weak_values
from surveil.training.tree_learner import TreeLearner
from tests import oracles

PATCHES = np.stack([oracles.texture((48, 48), seed) for seed in range(100)])
EXTREMES = np.stack(
    [np.zeros((48, 48)), np.full((48, 48), 255), *(np.indices((48, 48)) // 2 % 2 * 255), np.eye(48) * 255]
).astype(np.uint8)


def constant(values, levels, **fields):
    """A cascade whose weak classifiers give the same values on every window."""
    weak = oracles.random_cascade([len(values)]).weak
    weak.leaves[:] = np.array(values)[:, None] * 64
    thresholds, available = np.zeros(max(levels) + 1, np.float32), np.ones(len(values), bool)
    return Cascade(weak, np.array(levels, np.int32), thresholds, available, (0, 0, 1, 1), **fields)


def test_planes_match_the_oracle_and_do_not_overflow():
    noise = np.random.default_rng(0).integers(0, 2, (20, 48, 48), np.uint8) * 255
    patches = np.concatenate([PATCHES, EXTREMES, noise])
    found = TreeLearner().describe(patches, Rotation()).reshape(-1, 16, 16, 16)
    np.testing.assert_array_equal(found, [oracles.planes(patch) for patch in patches])


def test_an_occluder_changes_no_cell_more_than_four_away():
    covered = PATCHES.copy()
    covered[:, 8 + 20 :] = 0  # from cell row 10 down
    before, after = (TreeLearner().describe(one, Rotation()).reshape(-1, 16, 256) for one in (PATCHES, covered))
    np.testing.assert_array_equal(before[:, :6], after[:, :6])
    assert (before[:, 10:] != after[:, 10:]).any()


@pytest.mark.parametrize("count", [1, 2, 5, 100])
def test_trees_match_the_oracle(count):
    weak = oracles.random_cascade().weak
    expected = [oracles.tree_values(weak, oracles.planes(patch)) for patch in PATCHES[:count]]
    np.testing.assert_array_equal(weak_values(weak, PATCHES[:count]).T, expected)


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("posterior", ["sum", "boost", "knn", "comb"])
def test_levels_match_the_oracle(posterior, nested):
    cascade = oracles.random_cascade(nested=nested)
    exemplars = Exemplars(weak_values(cascade.weak, PATCHES[:60]), np.arange(60) < 30, 3)
    cascade = replace(cascade.without(np.arange(30) % 3 == 0), posterior=posterior, exemplars=exemplars)
    values = weak_values(cascade.weak, PATCHES[50:]).T.astype(float)
    expected = np.array([oracles.statistics(cascade, one) for one in values])
    np.testing.assert_allclose(np.stack(trace(cascade, PATCHES[50:]), axis=1), expected, atol=1e-4)


def test_the_product_of_posteriors_on_a_worked_example():
    """With the third weak classifier missing, H is 0.5 and then -0.25."""
    cascade = constant([1, -0.5, 1.5, -0.25], [0, 0, 1, 1], nested=False, posterior="boost")
    judged, sums = trace(cascade.without(np.array([0, 0, 1, 0], bool)), PATCHES[:1])
    assert sums.tolist() == [[0.5, -0.25]]
    assert np.exp(judged[0]) == pytest.approx([0.731059, 0.731059 * 0.377541], abs=1e-5)


@pytest.mark.parametrize(
    ("posterior", "k", "expected"),
    [("knn", 1, 0.01), ("knn", 3, 2 / 3), ("knn", 5, 2 / 5), ("comb", 3, (2 / 3 + 0.731059) / 2)],
)
def test_the_neighbours_of_figure_4(posterior, k, expected):
    """The window lies at (1, -0.5). By distance the exemplars are: other, face, face, other, other."""
    known = np.array([[1, 1.25, 1, 0, -1], [-0.375, -0.5, 0, -0.5, 1]], np.float32)
    exemplars = Exemplars(known, np.array([False, True, True, False, False]), k)
    judged, _ = trace(constant([1, -0.5], [0, 0], posterior=posterior, exemplars=exemplars), PATCHES[:1])
    assert np.exp(judged[0, 0]) == pytest.approx(expected, abs=1e-5)


def test_a_level_with_every_weak_classifier_missing_abstains():
    cascade = constant([1, 1], [0, 1], nested=False, posterior="boost").without(np.array([True, False]))
    assert np.exp(trace(cascade, PATCHES[:1])[0][0, 0]) == pytest.approx(0.5)

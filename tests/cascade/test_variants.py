import numpy as np
import pytest

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.variants import MASKS, Variant
from tests import oracles

SPHERE = (0.5, 0.5, 0.5)


@pytest.mark.parametrize("axes", [SPHERE, (0.3, 1.0, 0.2)])
def test_an_empty_mask_and_a_zero_rotation_change_no_weak_classifier(axes):
    main, rotation = oracles.random_cascade(), Rotation(0, 0, axes)
    same = Variant(rotation=rotation).apply(main)
    assert same.available.all()
    assert same.shares(main)
    for name, column in main.weak.moved(rotation).columns().items():
        np.testing.assert_array_equal(column, getattr(main.weak, name))


def test_a_subwindow_is_missing_only_if_it_meets_the_mask():
    above, touching, across, below = ([0.25, y, 0.25, 0.25] for y in (0, 0.25, 0.3, 0.7))
    kept = Variant("lower", MASKS["lower"]).keeps(np.array([above, touching, across, below]))
    assert kept.tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("yaw", "pitch", "point", "expected"),
    [
        (30, 0, (0.5, 0.5), (0.75, 0.5)),  # the nose goes right by c sin(yaw)
        (-30, 0, (0.5, 0.5), (0.25, 0.5)),
        (0, 30, (0.5, 0.5), (0.5, 0.75)),
        (30, 0, (0.25, 0.5), (0.5, 0.5)),  # 30 degrees round the sphere comes to the front
        (90, 30, (0.5, 0.5), (0.5 + 0.25 * 3**0.5, 0.75)),  # pitch comes first, as in equation 19
    ],
)
def test_points_on_a_sphere(yaw, pitch, point, expected):
    assert Rotation(yaw, pitch, SPHERE).move(np.array([point]))[0] == pytest.approx(expected)


def test_the_far_cheek_disappears():
    points = np.column_stack([0.5 + 0.5 * np.sin(np.radians([-80, 0, 35, 37])), np.full(4, 0.5)])
    assert Rotation(45, 0, SPHERE).visible(points).tolist() == [True, True, True, False]


def test_a_slight_turn_loses_nothing_and_leaves_the_background():
    main, rotation = oracles.random_cascade([200]), Rotation(1, 0, (0.3, 0.4, 0.3))
    assert Variant(rotation=rotation).apply(main).available.all()
    assert Rotation(40, 10, SPHERE).move(np.array([[0.05, 0.1]])).tolist() == [[0.05, 0.1]]


def test_more_weak_classifiers_go_missing_as_the_face_turns():
    main = oracles.random_cascade([200])
    left = [Variant(rotation=Rotation(yaw)).apply(main).available.sum() for yaw in (0, 45, 70, 90)]
    assert left == sorted(set(left), reverse=True)


def test_moved_trees_stay_in_the_window():
    rng = np.random.default_rng(0)
    for _ in range(30):
        rotation = Rotation(*rng.uniform(-90, 90, 2), tuple(rng.uniform(0.1, 2, 3)))
        moved = Variant(rotation=rotation).apply(oracles.random_cascade())
        assert moved.weak.cells.max() < 16
        moved.check()

import cv2
import numpy as np
import pytest

from surveil.training.augmentation import underexpose
from surveil.training.backgrounds import Background
from surveil.training.covers import cover, wear_sunglasses

POINTS = np.array([[25, 27], [39, 27], [32, 35], [26, 41], [38, 41.0]])
TILE = np.full((64, 64), 170, np.uint8)


def test_dark_lenses_are_noticed_but_not_eyes_or_a_dark_face():
    eyes, lenses = TILE.copy(), TILE.copy()
    eyes[26:28, 23:27] = eyes[26:28, 37:41] = 20
    lenses[23:33, 19:45] = 20
    points = np.array([POINTS, POINTS, POINTS, POINTS * np.nan])
    assert wear_sunglasses(np.array([lenses, eyes, TILE // 8, lenses]), points).tolist() == [True, False, False, False]


def test_drawn_sunglasses_cover_both_eyes_and_reach_back_on_the_nearer_side():
    turned = POINTS + np.array([[6, 0], [1, 0], [8, 0], [6, 0], [1, 0]])
    for points, back in (turned, 17), (turned[[1, 0, 2, 4, 3]] * (-1, 1) + (64, 0), 46):
        rng = np.random.default_rng(0)
        changed = np.mean([cover(TILE, points, "upper", rng) != TILE for _ in range(50)], axis=0)
        assert all(changed[y, x] > 0.9 for x, y in points[:2].astype(int))
        assert changed[:, back].max() > 0.9 and not changed[:, 63 - back - (2 if back > 32 else -2)].any()
        assert not changed[41:].any()


def test_underexposure_leaves_the_order_of_greys():
    ramp, rng = np.tile(np.arange(0, 256, 4, np.uint8), (64, 1)), np.random.default_rng(0)
    for _ in range(20):
        dark = underexpose(ramp, rng).mean(axis=0)
        assert dark[32] < 40 and dark[4] < dark[32] < dark[63]


def test_a_close_up_keeps_the_box_on_its_face():
    image = np.zeros((300, 400), np.uint8)
    image[200:260, 300:350] = 255
    picture = Background(image, np.array([[5, 5, 9, 9], [300, 200, 50, 60.0]]), np.zeros(2, bool))
    for seed in range(5):
        near = picture.close_up(np.random.default_rng(seed))
        assert near.boxes[1, 2] >= 80
        assert cv2.boundingRect(near.image // 128) == pytest.approx(near.boxes[1], abs=1.5)

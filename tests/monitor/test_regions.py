"""The schedule's kernels against what they promise, on random input."""

import numpy as np
import pytest

from surveil.boxes import intersections
from surveil.monitor.changes import CELL, ROWS, Changes
from surveil.monitor.regions import AROUND, MOST, Cover
from tests.scenes import frame_of

WIDTHS = np.array([9.0, 27.0, 43.0, 110.0])


def every_scale():
    return np.ones(len(WIDTHS), bool)


def cell_means(image):
    rows, columns = np.array(image.shape) // CELL
    cells = image[: rows * CELL : 2, : columns * CELL].reshape(rows, CELL // 2, columns, CELL)
    return np.floor(cells.mean(axis=(1, 3)) + 0.5)


def blotted(rng, image, count):
    image = image.copy()
    for _ in range(count):
        y, x = rng.integers(0, image.shape)
        image[y : y + rng.integers(1, 70), x : x + rng.integers(1, 70)] = rng.integers(256)
    return image


def covered(regions, points):
    corners = regions[:, None, :2]
    return ((corners <= points) & (points <= corners + regions[:, None, 2:4] + 1e-9)).all(axis=2).any(axis=0).all()


@pytest.mark.parametrize("seed", range(20))
def test_changed_blocks_and_spots_are_covered_once(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(32, 900, 2)
    first = blotted(rng, np.full((height, width + 5), 90, np.uint8), 50)
    first, second = first[:, :width], blotted(rng, first, seed)[:, :width]
    changes, scales = Changes(first.shape, WIDTHS, ()), every_scale()
    changes.forget()
    assert changes.compare(frame_of(0, 0, first), 0, every_scale()) == 1
    changes.compare(frame_of(0, 0, second), 1, scales)
    corners = rng.uniform(-20, (width, height), (seed % 5, 2))
    spots = np.hstack([corners, corners + 25, np.tile([20, 50], (len(corners), 1))])
    plan = Cover(WIDTHS, changes)(scales, spots)

    now = cell_means(second)
    differs = abs(now - cell_means(first)) > np.minimum(2 + now // 16, 10)
    for face, side, marks, searching in zip(WIDTHS, changes.sides, changes.marks, scales, strict=True):
        step = side // CELL
        rows, columns = range(0, now.shape[0], step), range(0, now.shape[1], step)
        cells = [[differs[y : y + step : max(step // ROWS, 1), x : x + step] for x in columns] for y in rows]
        expected = np.array([[one.all() or (one.mean() > 0.25 and one.sum() >= 3) for one in row] for row in cells])
        assert (marks[: len(rows), : len(columns)] == expected).all() and searching == expected.any()
        regions = plan[plan[:, 4] == face]
        assert np.triu(intersections(regions, regions), 1).max(initial=0) < 1e-6
        blocks = np.argwhere(expected)[:, ::-1] * side
        for offset in -AROUND * face, side / 2, side + AROUND * face:
            assert covered(regions, (blocks + offset).clip(0, (width, height)))
        if 20 <= face <= 50:
            assert covered(regions, spots[:, :4].reshape(-1, 2))


def test_a_scale_keeps_its_changes_until_its_turn():
    changes, dark = Changes((64, 64), WIDTHS, ()), np.zeros((64, 64), np.uint8)
    scales = np.array([True, False, True, False])
    changes.compare(frame_of(0, 0, dark + 50), 1, scales)
    assert scales.tolist() == [True, False, True, False]
    changes.compare(frame_of(0, 0, dark + 50), 2, scales := every_scale())
    assert scales.tolist() == [False, True, False, True] and changes.time_at(-5, 99) == 2


def test_more_spots_than_there_is_room_for_are_joined():
    corners = np.mgrid[:30, :30].reshape(2, -1).T * 200.0
    spots = np.hstack([corners, corners + 5, np.tile([0, 999], (len(corners), 1))])
    plan = Cover(WIDTHS, Changes((64, 64), WIDTHS, ()))(~every_scale(), spots)
    for face in WIDTHS:
        regions = plan[plan[:, 4] == face]
        assert len(regions) <= MOST and covered(regions, corners + 2)


@pytest.mark.parametrize("seed", range(5))
def test_with_the_picture_before_a_cell_changes_to_the_median_of_three(seed):
    rng = np.random.default_rng(seed)
    pictures = rng.integers(0, 256, (3, *rng.integers(4, 70, 2)), np.uint8).repeat(CELL, 1).repeat(CELL, 2)
    paired, plain = (Changes(pictures.shape[1:], WIDTHS, ()) for _ in range(2))
    for changes in paired, plain:
        changes.compare(frame_of(0, 0, pictures[0]), 0, every_scale())
    paired.compare(frame_of(0, 0, pictures[2]), 1, every_scale(), before=frame_of(0, 0, pictures[1]))
    plain.compare(frame_of(0, 0, np.sort(pictures, axis=0)[1]), 1, every_scale())
    assert (paired.marks == plain.marks).all() and plain.marks.any()

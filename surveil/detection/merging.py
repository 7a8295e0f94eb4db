"""From the many windows that accept a face to one box."""

import numpy as np

from surveil.jit import inline, kernel

SAME = 0.55  # F overlap with a group's best window at which a window joins the group
COVERED = 0.6  # a group is dropped when this share of the smaller box lies in a better group's
TEMPERATURE = 2.0  # log-odds below the best window at which a window's vote counts 1/e


def merge(boxes: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Group windows around the best ones. Gives each group's box, log-odds and best window, best group first.

    The box is the mean of the windows' boxes, weighted by their votes; more votes raise the log-odds.
    """
    order = np.argsort(-logits, kind="stable")
    groups, leaders = np.empty((len(order), 5)), np.empty(len(order), np.int64)
    count = _group(boxes, logits, order, groups, leaders)
    groups, leaders = groups[:count], leaders[:count]
    merged = logits[leaders] + TEMPERATURE * np.log(groups[:, 4])
    order = np.argsort(-merged, kind="stable")
    return (groups[:, :4] / groups[:, 4:])[order], merged[order], leaders[order]


def suppress(boxes: np.ndarray, covering: int | None = None) -> np.ndarray:
    """The rows of `boxes`, which are in order of merit, that no better box covers; or none of the first `covering`."""
    kept = np.empty(len(boxes), np.int64)
    return kept[: _suppress(boxes, len(boxes) if covering is None else covering, kept)]


@inline
def _shared(a: np.ndarray, b: np.ndarray) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)


@kernel
def _group(boxes: np.ndarray, logits: np.ndarray, order: np.ndarray, groups: np.ndarray, leaders: np.ndarray) -> int:
    count = 0
    for window in order:
        box, joined = boxes[window], count
        for group in range(count):
            leader = boxes[leaders[group]]
            if 2 * _shared(box, leader) > SAME * (box[2] * box[3] + leader[2] * leader[3]):
                joined = group
                break
        if joined == count:
            leaders[count] = window
            for column in range(5):
                groups[count, column] = 0
            count += 1
        vote = np.exp((logits[window] - logits[leaders[joined]]) / TEMPERATURE)
        for column in range(4):
            groups[joined, column] += vote * box[column]
        groups[joined, 4] += vote
    return count


@kernel
def _suppress(boxes: np.ndarray, covering: int, kept: np.ndarray) -> int:
    count = covers = 0
    for row in range(len(boxes)):
        box = boxes[row]
        for better in kept[:covers]:
            if _shared(box, boxes[better]) > COVERED * min(box[2] * box[3], boxes[better, 2] * boxes[better, 3]):
                break
        else:
            kept[count] = row
            count, covers = count + 1, covers + (row < covering)
    return count

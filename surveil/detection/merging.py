"""From the many windows that accept a face to one box."""

import numpy as np

from surveil.jit import inline, kernel, routine

# The columns of a candidate: x, y, width and height; its log-odds; and the cascade that found it.
BOX, LOGIT, CASCADE, FIELDS = slice(4), 4, 5, 6

SAME = 0.55  # F overlap with a group's best window at which a window joins the group
COVERED = 0.6  # a group is dropped when this share of the smaller box lies in a better group's
TEMPERATURE = 2.0  # log-odds below the best window at which a window's vote counts 1/e
_VOTES, _LEADER = LOGIT, CASCADE  # what those columns hold while a group is gathered


def merge(hits: np.ndarray) -> np.ndarray:
    """Group windows, whose rows begin as candidates do, around the best ones. Gives candidates, best first.

    The box is the mean of the windows' boxes, weighted by their votes; more votes raise the log-odds.
    """
    groups = np.empty((len(hits), FIELDS))
    return groups[: _group(hits, (-hits[:, LOGIT]).argsort(kind="stable"), groups)]


@kernel
def suppress(candidates: np.ndarray, sure: float) -> int:
    """Of ranked candidates, drop those that a better one with log-odds over `sure` covers. Gives how many are left."""
    count = covers = 0
    for box in candidates:
        for better in candidates[:covers]:
            if _shared(box, better) > COVERED * min(box[2] * box[3], better[2] * better[3]):
                break
        else:
            copy_candidate(box, candidates[count])
            count, covers = count + 1, covers + (box[LOGIT] > sure)
    return count


@routine
def rank(candidates: np.ndarray) -> None:
    """Put the best first, and keep equals in order. They are few, or nearly in order."""
    for last in range(1, len(candidates)):
        for row in range(last, 0, -1):
            earlier, later = candidates[row - 1], candidates[row]
            if earlier[LOGIT] >= later[LOGIT]:
                break
            for column in range(FIELDS):
                earlier[column], later[column] = later[column], earlier[column]


@inline
def copy_candidate(source: np.ndarray, target: np.ndarray) -> None:
    for column in range(FIELDS):
        target[column] = source[column]


@inline
def _shared(a: np.ndarray, b: np.ndarray) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)


@kernel
def _group(hits: np.ndarray, order: np.ndarray, groups: np.ndarray) -> int:
    count = 0
    for window in order:
        hit = leader = hits[window]
        for group in groups[:count]:
            leader = hits[np.uint64(group[_LEADER])]
            if 2 * _shared(hit, leader) > SAME * (hit[2] * hit[3] + leader[2] * leader[3]):
                break
        else:
            group, leader, count = groups[count], hit, count + 1
            for column in range(FIELDS):
                group[column] = 0
            group[_LEADER] = window
        vote = np.exp((hit[LOGIT] - leader[LOGIT]) / TEMPERATURE)
        for column in range(4):
            group[column] += vote * hit[column]
        group[_VOTES] += vote
    for group in groups[:count]:
        votes, leader = group[_VOTES], hits[np.uint64(group[_LEADER])]
        for column in range(4):
            group[column] /= votes
        group[LOGIT], group[CASCADE] = leader[LOGIT] + TEMPERATURE * np.log(votes), leader[CASCADE]
    rank(groups[:count])
    return count

"""The last level: a small network that rescores the merged candidates and refines their boxes."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from surveil.cascade.family import check_array
from surveil.detection.merging import CASCADE, LOGIT, copy_candidate, suppress
from surveil.detection.network import BATCH, Network, Tables, forward
from surveil.detection.octaves import Octaves
from surveil.detection.pyramid import Resampler, new_resampler, resample
from surveil.jit import inline, kernel

SIDE = 40  # of the network's input
FACE = 25  # the square root of the candidate's area in it
FLOOR = -7.0  # merged log-odds below which a candidate is not looked at
FEWEST = 4  # unless it is among a whole picture's so many best
SURE = 2.0  # merged log-odds above which a candidate hides the weaker ones that it covers
DOUBT = 2.5  # blended log-odds either side of even within which a candidate gets a second look
OUTPUTS = 5  # log-odds; the face's shift from the centre, x and y, over FACE; the logarithms of its sides over FACE


class Kit(NamedTuple):
    """A verifier as one thread's kernels take it."""

    tables: Tables
    blend: np.ndarray
    resampler: Resampler
    pictures: np.ndarray  # (BATCH, SIDE, SIDE)
    flat: np.ndarray  # the same memory, a picture a row
    scratch: np.ndarray
    outputs: np.ndarray


class Verifier:
    """From a model's arrays: the network's, and `blend`, the weights of its log-odds, of the cascade's and of 1."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.network = Network(arrays, SIDE)
        self.blend = arrays["blend"]
        check_array("the verifier's blend", self.blend, np.float32, (3,))
        self._local = threading.local()

    @property
    def kit(self) -> Kit:
        if not hasattr(self._local, "kit"):
            network, pictures = self.network, np.zeros((BATCH, SIDE, SIDE), np.uint8)
            room = pictures.reshape(BATCH, -1), network.new_scratch(), np.zeros((BATCH, network.outputs), np.float32)
            self._local.kit = Kit(network.tables, self.blend.astype(float), new_resampler(), pictures, *room)
        return self._local.kit

    def look(self, octaves: Octaves, candidates: np.ndarray) -> np.ndarray:
        """The candidates with the network's own log-odds, and where it sees the face."""
        seen = candidates.copy()
        _look(self.kit, octaves, seen)
        return seen


def places(boxes: np.ndarray, side: int, face: int) -> np.ndarray:
    """For `cut`: squares of `side` pixels around the boxes, in which the root of each box's area is `face` pixels."""
    return np.column_stack(_place.function(boxes.T, side, face))


@kernel
def shortlist(candidates: np.ndarray, fewest: int) -> int:
    """Bring those of the ranked candidates that are worth a look to the front. Gives how many they are."""
    count = len(candidates)
    while count > fewest and candidates[count - 1, LOGIT] <= FLOOR:
        count -= 1
    return suppress(candidates[:count], SURE)


@kernel
def verify(kit: Kit, octaves: Octaves, candidates: np.ndarray, spare: np.ndarray) -> None:
    """Refine the boxes and blend the log-odds, in place. `spare` has room for the candidates."""
    network, cascade, offset = kit.blend[0], kit.blend[1], kit.blend[2]
    for row in range(len(candidates)):
        copy_candidate(candidates[row], spare[row])
    _look(kit, octaves, candidates)
    doubtful = 0
    for row in range(len(candidates)):
        candidate, own = candidates[row], network * candidates[row, LOGIT]
        candidate[LOGIT] = own + cascade * spare[row, LOGIT] + offset
        if abs(candidate[LOGIT]) < DOUBT:  # half of this look gives way to half of a second
            candidate[LOGIT] -= own / 2
            copy_candidate(candidate, spare[doubtful])
            spare[doubtful, CASCADE] = row
            doubtful += 1
    _look(kit, octaves, spare[:doubtful])
    for again in spare[:doubtful]:
        candidate = candidates[int(again[CASCADE])]
        candidate[LOGIT] += network * again[LOGIT] / 2
        for column in range(4):
            candidate[column] = (candidate[column] + again[column]) / 2


@kernel
def _look(kit: Kit, octaves: Octaves, candidates: np.ndarray) -> None:
    side = kit.pictures.shape[1]
    for first in range(0, len(candidates), BATCH):
        batch = candidates[first : first + BATCH]
        for i in range(len(batch)):
            scale, x, y = _place(batch[i], SIDE, FACE)
            resample(octaves, scale, (x, y), (side, side), kit.pictures[i], kit.resampler)
        forward(kit.tables, kit.flat[: len(batch)], kit.scratch, kit.outputs)
        for i in range(len(batch)):
            _refine(batch[i], kit.outputs[i])


@inline
def _place(box: np.ndarray, side: int, face: int) -> tuple:
    scale = np.sqrt(box[2] * box[3]) / face
    return scale, (box[0] + box[2] / 2) / scale - side / 2, (box[1] + box[3] / 2) / scale - side / 2


@inline
def _refine(candidate: np.ndarray, out: np.ndarray) -> None:
    size = np.sqrt(candidate[2] * candidate[3])
    for axis in range(2):
        middle = candidate[axis] + candidate[2 + axis] / 2 + size * np.fmin(np.fmax(out[1 + axis], -1), 1)
        candidate[2 + axis] = side = size * np.exp(np.fmin(np.fmax(out[3 + axis], -1), 1))
        candidate[axis] = middle - side / 2
    candidate[LOGIT] = out[0]

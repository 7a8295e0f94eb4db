"""The last level: a small network that rescores the merged candidates and refines their boxes."""

import threading
from collections.abc import Mapping

import numpy as np

from surveil.cascade.family import check_array
from surveil.detection.merging import suppress
from surveil.detection.network import Network
from surveil.detection.octaves import Octaves
from surveil.detection.pyramid import cut, new_resampler
from surveil.jit import kernel

SIDE = 40  # of the network's input
FACE = 25  # the square root of the candidate's area in it
FLOOR = -7.0  # merged log-odds below which a candidate is not looked at
FEWEST = 4  # unless it is among a whole picture's so many best
SURE = 2.0  # merged log-odds above which a candidate hides the weaker ones that it covers
DOUBT = 2.5  # blended log-odds either side of even within which a candidate gets a second look
OUTPUTS = 5  # log-odds; the face's shift from the centre, x and y, over FACE; the logarithms of its sides over FACE


class Verifier:
    """From a model's arrays: the network's, and `blend`, the weights of its log-odds, of the cascade's and of 1."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.network = Network(arrays, SIDE)
        self.blend = arrays["blend"]
        check_array("the verifier's blend", self.blend, np.float32, (3,))
        self._local = threading.local()

    def look(self, octaves: Octaves, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's log-odds for each box, and where it sees the face."""
        if not hasattr(self._local, "scratch"):
            self._local.resampler, self._local.scratch = new_resampler(), self.network.new_scratch()
        out = self.network(cut(octaves, places(boxes, SIDE, FACE), SIDE, self._local.resampler), self._local.scratch)
        refined = boxes.copy()
        _refine(refined, out)
        return out[:, 0], refined

    def verify(self, octaves: Octaves, boxes: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Refined boxes and blended log-odds, in the order given."""
        own, boxes = self.look(octaves, boxes)
        network, cascade, offset = self.blend.tolist()
        logits = network * own + cascade * logits + offset
        if len(doubtful := (np.abs(logits) < DOUBT).nonzero()[0]):
            again, moved = self.look(octaves, boxes[doubtful])
            logits[doubtful] += network * (again - own[doubtful]) / 2
            boxes[doubtful] = (boxes[doubtful] + moved) / 2
        return boxes, logits


def places(boxes: np.ndarray, side: int, face: int) -> np.ndarray:
    """For `cut`: squares of `side` pixels around the boxes, in which the root of each box's area is `face` pixels."""
    squares = np.empty((len(boxes), 3))
    _place(boxes, side, face, squares)
    return squares


def shortlist(boxes: np.ndarray, logits: np.ndarray, fewest: int = FEWEST) -> np.ndarray:
    """Which of the candidates, which are best first, are worth a look. Those on a sure face are not."""
    count = max(np.count_nonzero(logits > FLOOR), fewest)
    return suppress(boxes[:count], int(np.count_nonzero(logits > SURE)))


@kernel
def _place(boxes: np.ndarray, side: int, face: int, squares: np.ndarray) -> None:
    for i in range(len(boxes)):
        squares[i, 0] = scale = np.sqrt(boxes[i, 2] * boxes[i, 3]) / face
        for axis in range(2):
            squares[i, 1 + axis] = (boxes[i, axis] + boxes[i, 2 + axis] / 2) / scale - side / 2


@kernel
def _refine(boxes: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(boxes)):
        size = np.sqrt(boxes[i, 2] * boxes[i, 3])
        for axis in range(2):
            middle = boxes[i, axis] + boxes[i, 2 + axis] / 2 + size * np.fmin(np.fmax(out[i, 1 + axis], -1), 1)
            boxes[i, 2 + axis] = side = size * np.exp(np.fmin(np.fmax(out[i, 3 + axis], -1), 1))
            boxes[i, axis] = middle - side / 2

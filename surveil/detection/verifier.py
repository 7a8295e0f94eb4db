"""The last level: a small network that rescores the merged candidates and refines their boxes."""

import threading
from collections.abc import Mapping

import numpy as np

from surveil.boxes import areas, around, centres
from surveil.cascade.family import check_array
from surveil.detection.network import Network
from surveil.detection.pyramid import Octaves, cut, new_resampler

SIDE = 40  # of the network's input
FACE = 25  # the square root of the candidate's area in it
FLOOR = -7.0  # merged log-odds below which a candidate is not looked at
FEWEST = 4  # unless it is among so many best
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
        sizes, middles = np.sqrt(areas(boxes))[:, None], centres(boxes)
        out = self.network(cut(octaves, places(middles, sizes, SIDE), SIDE, self._local.resampler), self._local.scratch)
        moves = np.nan_to_num(out[:, 1:OUTPUTS]).clip(-1, 1)
        return out[:, 0], around(middles + moves[:, :2] * sizes, np.exp(moves[:, 2:]) * sizes)

    def verify(self, octaves: Octaves, boxes: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Refined boxes and blended log-odds, in the order given."""
        own, boxes = self.look(octaves, boxes)
        return boxes, self.blend[0] * own + self.blend[1] * logits + self.blend[2]


def places(middles: np.ndarray, sizes: np.ndarray, side: int, face: float = FACE) -> np.ndarray:
    """For `cut`: squares of `side` around (n, 2) `middles`, in which (n, 1) `sizes` become `face` pixels."""
    scales = sizes / face
    return np.hstack([scales, middles / scales - side / 2])


def shortlist(logits: np.ndarray) -> int:
    """How many of the candidates, which are best first, are worth a look."""
    return min(max(int((logits > FLOOR).sum()), FEWEST), len(logits))

"""The tutorial's eye detector: a boosted classifier of windows centred on an eye, run around its usual place."""

from pathlib import Path

import numpy as np

from surveil.cascade.storage import load_model
from surveil.detection.face_analysis import SIZE, TILE, TileScorer, face_tiles
from surveil.resources import ASSETS

SHIPPED = ASSETS / "models" / "analysis" / "eyes.npz"
SIZES = (SIZE - 3, SIZE, SIZE + 3)  # of the face on its tile; the median of their answers is taken
REACH = 9  # pixels of the tile that an eye may lie from its usual place
NEAR = 3  # windows so many pixels from the best one share in the answer
PULL = 0.04  # what a window's sum loses, times its squared distance from the usual place
TEMPERATURE = 2.5  # sum below the best window's at which a window's share is 1/e of that one's


class EyeLocator:
    """Finds the eyes of faces that a `Detector` has found. One locator may be shared among threads."""

    def __init__(self, model: str | Path = SHIPPED) -> None:
        self._score = TileScorer(load_model(model, "eyes").main)

    def locate(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(n, 2, 2) for (n, 4) boxes: x, y of the eye on the picture's left, then of the other.

        A hidden eye gets the place where it most likely is.
        """
        tiles, spots = face_tiles(image, boxes, SIZES)
        eyes = np.array([(self._left_eye(tile), self._left_eye(tile[:, ::-1])) for tile in tiles]).reshape(-1, 2, 2)
        eyes[:, 1, 0] = TILE - eyes[:, 1, 0]
        return np.median(((eyes + spots[:, None, 1:]) * spots[:, None, :1]).reshape(len(SIZES), -1, 2, 2), axis=0)

    def _left_eye(self, tile: np.ndarray) -> np.ndarray:
        """The mean of the windows near the best, weighted by their sums."""
        sums, centres = self._score(tile, REACH, dense=True)
        sums = sums - PULL * np.square(centres - centres.mean(axis=0)).sum(axis=1)
        near = np.hypot(*(centres - centres[sums.argmax()]).T) <= NEAR
        return np.average(centres, axis=0, weights=near * np.exp((sums - sums.max()) / TEMPERATURE))

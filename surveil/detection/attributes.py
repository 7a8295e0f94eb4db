"""The tutorial's two-class classifier of found faces. Users train it on their own labels; none is shipped."""

from pathlib import Path
from typing import Any

import numpy as np

from surveil.cascade.storage import load_model
from surveil.detection.face_analysis import TileScorer, face_tiles
from surveil.errors import InputError


class AttributeClassifier:
    """name: the attribute. classes: its two values, as the labels had them. May be shared among threads."""

    def __init__(self, model: str | Path) -> None:
        loaded = load_model(model, "attribute")
        name, classes = loaded.card.get("attribute"), loaded.card.get("classes")
        if not isinstance(name, str) or not isinstance(classes, list) or len(classes) != 2:
            raise InputError(f"{model}: damaged; it does not name an attribute and its two classes")
        self.name, self.classes = name, tuple(classes)
        self._cascade, self._mirror = loaded.main, bool(loaded.card.get("mirror"))
        self._score = TileScorer(self._cascade)

    def probabilities(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(n,) that each of the (n, 4) boxes is of the second class, were both equally common."""
        slope, offset = self._cascade.calibration
        sums = tile_sums(self._score, face_tiles(image, boxes)[0], self._mirror)
        return (1 + np.tanh((slope * sums + offset) / 2)) / 2

    def classify(self, image: np.ndarray, boxes: np.ndarray) -> list[dict[str, Any]]:
        """Each box's likelier `value`, and the `probability` of that."""
        return [
            {"value": self.classes[chance > 0.5], "probability": round(max(chance, 1 - chance), 4)}
            for chance in self.probabilities(image, boxes).tolist()
        ]


def tile_sums(score: TileScorer, tiles: np.ndarray, mirror: bool) -> np.ndarray:
    """Each tile's sum; with `mirror`, the mean of that and its mirror image's."""
    return np.array([np.mean([score(tile[:, ::way]).values for way in (1, -1)[: 1 + mirror]]) for tile in tiles])

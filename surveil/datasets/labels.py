"""One picture's labels, whatever format they came in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """boxes: (n, 4) x, y, width, height. ignored: (n,) regions that count neither as a face nor as an error.

    points: (n, 5, 2) the eyes, the nose and the mouth's corners, left to right in the picture; NaN where unknown.
    """

    path: Path
    boxes: np.ndarray
    ignored: np.ndarray
    points: np.ndarray
    attributes: tuple[dict[str, Any], ...]

"""An occlusion or a pose as a function from a cascade to a cascade (Bouges et al., sections 4.1 and 5.1).

The thresholds stay as they were, which is the naive approach; `training.mccascade` sets new ones.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from surveil.boxes import intersections
from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import UNCOVERED, Cascade

# x, y, width, height in shares of the window's side.
Rectangle = tuple[float, float, float, float]
MASKS: dict[str, Rectangle] = {
    UNCOVERED: (0, 0, 0, 0),
    "lower": (0, 0.5, 1, 0.5),  # a scarf or a mask, from just below the eyes
    "upper": (0.1875, 0.3125, 0.625, 0.1875),  # sunglasses
}


@dataclass(frozen=True)
class Variant:
    """A way for a face to differ from the upright, uncovered one. `mask` is on the upright face."""

    occlusion: str = UNCOVERED
    mask: Rectangle = MASKS[UNCOVERED]
    rotation: Rotation = field(default_factory=Rotation)

    def keeps(self, subwindows: np.ndarray) -> np.ndarray:
        """Equations 13 and 14: which of the (n, 4) subwindows miss the mask, and stay in view."""
        clear = intersections(subwindows, np.array([self.mask], float))[:, 0] < 1e-9
        return clear & self.rotation.keeps(subwindows)

    def within_pose(self) -> "Variant":
        """The same occlusion, for a cascade that already has the pose."""
        mask = self.rotation.move_subwindows(np.array([self.mask], float))[0] if self.rotation else self.mask
        across = (self.mask[0], self.mask[2]) if self.mask[2] >= 1 else (mask[0], mask[2])  # a band stays a band
        return Variant(self.occlusion, (across[0], mask[1], across[1], mask[3]))

    def apply(self, main: Cascade) -> Cascade:
        kept = self.keeps(main.weak.subwindows / main.weak.geometry.window)
        derived = replace(main.without(~kept), occlusion=self.occlusion)
        return (
            replace(derived, weak=main.weak.moved(self.rotation), rotation=self.rotation) if self.rotation else derived
        )

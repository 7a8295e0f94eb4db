"""Where the parts of an upright face lie once it turns (Bouges et al., section 5.1).

Points are (n, 2) x, y in shares of the window's side, so the ellipsoid's centre is at 0.5, 0.5.
"""

from dataclasses import dataclass

import numpy as np

from surveil.boxes import centres

FORESHORTENED = 0.2  # a patch of the surface has disappeared when it shows less than this share of its former area


@dataclass(frozen=True)
class Rotation:
    """yaw: degrees, nose to the picture's right. pitch: degrees, nose down, as a high camera sees it.

    axes: the ellipsoid's a, b and c (across, down, towards the camera) in shares of the window's side.
    """

    yaw: float = 0
    pitch: float = 0
    axes: tuple[float, float, float] = (0.5, 0.7, 0.4)

    def __bool__(self) -> bool:
        return bool(self.yaw or self.pitch)

    def move(self, points: np.ndarray) -> np.ndarray:
        """Equations 17 to 20. A point beside the ellipsoid is outline or background, and stays."""
        lifted = self._lift(points)
        return np.where(lifted[..., 2:] > 0, (lifted @ self._matrix().T)[..., :2] + 0.5, points)

    def visible(self, points: np.ndarray) -> np.ndarray:
        """Whether the surface at each point still faces the camera, and is not seen edge on."""
        normals = self._lift(points) / np.square(self.axes)
        return (normals[..., 2] == 0) | (normals @ self._matrix()[2] >= FORESHORTENED * normals[..., 2])

    def keeps(self, subwindows: np.ndarray) -> np.ndarray:
        """Whether the centre of each of the (n, 4) subwindows stays in view."""
        return self.visible(centres(subwindows))

    def move_subwindows(self, subwindows: np.ndarray) -> np.ndarray:
        """The box around each subwindow's moved corners, within the window."""
        corners = self.move(_corners(subwindows)).clip(0, 1)
        low, high = corners.min(axis=1), corners.max(axis=1)
        return np.concatenate([low, high - low], axis=1)

    def _lift(self, points: np.ndarray) -> np.ndarray:
        flat = points - 0.5
        depth = self.axes[2] * np.sqrt(np.maximum(1 - np.square(flat / self.axes[:2]).sum(axis=-1), 0))
        return np.concatenate([flat, depth[..., None]], axis=-1)

    def _matrix(self) -> np.ndarray:
        angles = np.radians([self.yaw, self.pitch])
        (cos_y, cos_x), (sin_y, sin_x) = np.cos(angles), np.sin(angles)
        around_y = np.array([[cos_y, 0, sin_y], [0, 1, 0], [-sin_y, 0, cos_y]])
        around_x = np.array([[1, 0, 0], [0, cos_x, sin_x], [0, -sin_x, cos_x]])
        return around_y @ around_x


def _corners(subwindows: np.ndarray) -> np.ndarray:
    return subwindows[:, None, :2] + subwindows[:, None, 2:] * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])

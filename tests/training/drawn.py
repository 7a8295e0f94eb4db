import cv2
import numpy as np

from tests.oracles import texture

RECIPE = {
    "faces": [{"labels": "faces.json"}],
    "backgrounds": ["backgrounds"],
    "held_out": 0.3,
    "positives": 600,
    "negatives": 600,
    "mined_pictures": 25,
    "candidates": 1,
    "scales_per_octave": 3,
    "levels": [{"size": size, "depth": 2, "false_positive": 0.5} for size in (2, 2, 2)]
    + [{"size": 6, "depth": 3, "false_positive": 0}, {"size": 24, "false_positive": 0}],
}


def clutter(shape, rng):
    """Blots and strokes like a drawn face's, but in no order."""
    image = texture(shape, rng.integers(1000))
    for _ in range(image.size // 150):
        centre, axes = rng.integers(0, shape[::-1]).tolist(), (2 ** rng.uniform(0, 4.3, 2)).astype(int).tolist()
        cv2.ellipse(image, centre, axes, 0, 0, 360, int(rng.integers(256)), -1)
    return image


def draw_face(image, centre, size, yaw, rng):
    """Gives its box and its five points."""
    centre, turn = np.array(centre), np.radians(yaw)
    xs, ys, depths = np.array(
        [[-0.2, 0.2, 0, -0.15, 0.15], [-0.14, -0.14, 0.08, 0.27, 0.27], [0.1, 0.1, 0.27, 0.1, 0.1]]
    )
    points = centre + size * np.c_[xs * np.cos(turn) + depths * np.sin(turn), ys]
    half, marks = np.array([0.44, 0.57]) * size, np.round(points).astype(int).tolist()
    skin = int(rng.integers(120, 230))
    cv2.ellipse(image, centre.tolist(), half.astype(int).tolist(), 0, 0, 360, skin, -1, cv2.LINE_AA)
    for mark in marks[:3]:
        cv2.circle(image, mark, round(size / 16), skin // 3, -1, cv2.LINE_AA)
    cv2.line(image, marks[3], marks[4], skin // 3, round(size / 16), cv2.LINE_AA)
    return [*(centre - half), *(2 * half)], points

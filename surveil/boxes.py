"""Geometry of boxes, each a row of x, y, width, height."""

import numpy as np


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:4] / 2


def areas(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2] * boxes[..., 3]


def around(centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Boxes of the given (n, 2) centres and (n, 2) sizes."""
    return np.concatenate([centre - size / 2, size], axis=-1)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each box of `a` (n, 4) shares with each of `b` (m, 4), as (n, m)."""
    a, b = a[:, None], b[None]
    sides = np.minimum(a[..., :2] + a[..., 2:4], b[..., :2] + b[..., 2:4]) - np.maximum(a[..., :2], b[..., :2])
    return np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)


def f_overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Yao and Odobez's F measure (Bouges et al., equation 22) for each pair, as (n, m)."""
    return 2 * intersections(a, b) / np.maximum(areas(a)[:, None] + areas(b), 1e-9)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union for each pair, as (n, m)."""
    overlap = f_overlap(a, b)
    return overlap / (2 - overlap)

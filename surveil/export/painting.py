"""Drawing on a BGR picture, in place."""

from collections.abc import Iterable

import cv2
import numpy as np

from surveil.export.paths import Label
from surveil.monitor.settings import Layout
from surveil.results import Counts

CELLS = 4  # across the shorter side of a blurred box, which is wider than its face: nothing to sharpen is left
VISIT, LINE, ZONE, PAPER, INK = (115, 220, 60), (0, 190, 255), (240, 190, 90), (255, 255, 255), (20, 20, 20)
_FONT = cv2.FONT_HERSHEY_SIMPLEX

Colour = tuple[int, int, int]


def blur(picture: np.ndarray, boxes: Iterable[np.ndarray]) -> None:
    """Each box is reduced to a few cells and enlarged smoothly. Unlike a Gaussian blur, that cannot be undone."""
    for box in boxes:
        left, top = np.maximum(np.floor(box[:2]), 0).astype(int)
        right, bottom = np.maximum(np.ceil(box[:2] + box[2:]), 0).astype(int)
        if (patch := picture[top:bottom, left:right]).size:
            height, width = patch.shape[:2]
            cell = min(box[2:]) / CELLS
            cells = max(1, round(width / cell)), max(1, round(height / cell))
            patch[:] = cv2.resize(cv2.resize(patch, cells, interpolation=cv2.INTER_AREA), (width, height))


def write(picture: np.ndarray, text: str, x: float, y: float, colour: Colour, scale: float) -> None:
    """On a plate whose bottom left corner is at x and y, or as near as keeps it inside the picture."""
    (width, height), below = cv2.getTextSize(text, _FONT, 0.5 * scale, max(1, round(scale)))
    pad = round(3 * scale)
    left = round(max(0, min(x, picture.shape[1] - width - 2 * pad)))
    bottom = round(min(max(y, height + below + pad), picture.shape[0]))
    cv2.rectangle(picture, (left, bottom - height - below - pad), (left + width + 2 * pad, bottom), colour, -1)
    cv2.putText(picture, text, (left + pad, bottom - below), _FONT, 0.5 * scale, INK, max(1, round(scale)), cv2.LINE_AA)


def overlay(picture: np.ndarray, labels: Iterable[Label], layout: Layout, counts: Counts | None, caption: str) -> None:
    size, scale = picture.shape[1::-1], max(0.8, max(picture.shape) / 900)
    thickness = max(1, round(1.5 * scale))

    def stroke(points: np.ndarray, colour: Colour, closed: bool, width: int = thickness) -> None:
        cv2.polylines(picture, [np.rint(points).astype(np.int32)], closed, colour, width, cv2.LINE_AA)

    for zone in layout.zones:
        stroke(points := np.multiply(zone.points, size), ZONE, True)
        figures = ": {} now, {} in all".format(*counts.zones[zone.name]) if counts else ""
        write(picture, zone.name + figures, points[0, 0], points[0, 1], ZONE, scale)
    for line in layout.lines:
        stroke(points := np.multiply(line.points, size), LINE, False)
        figures = ": {} in, {} out".format(*counts.lines[line.name]) if counts else ""
        write(picture, line.name + figures, points[0, 0], points[0, 1], LINE, scale)
    for person, (x, y, w, h), seen, trail in labels:
        stroke(trail, VISIT, False, 1)
        stroke(np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)]), VISIT, True, thickness + 1 if seen else 1)
        write(picture, str(person), x - thickness, y, VISIT, scale)
    totals = f"in view {counts.in_view}   visits {counts.total}" if counts else ""
    if text := "   ".join(filter(None, (caption, totals))):
        write(picture, text, 0, size[1], PAPER, scale)

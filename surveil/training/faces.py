"""Labelled faces, cut to one size, and how each is placed in a window."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import cv2
import numpy as np

from surveil.boxes import areas, centres
from surveil.datasets.formats import read_labels
from surveil.datasets.labels import LabelledImage
from surveil.detection.face_analysis import SIZE, TILE
from surveil.errors import InputError
from surveil.images import read_image
from surveil.training.recipe import FaceSet

MIN_FACES = 20
LONG = 2.5  # objects whose sides differ more would fill their tile from edge to edge, or overflow it
LONG_SIDE = 44  # what the longer side of those can take on a tile instead

# On a mean face, in lengths of the line from between the eyes to the mouth's middle.
_EYE_DISTANCE, _NOSE_DEPTH, _NOSE_DROP = 0.97, 0.42, 0.04


@dataclass(frozen=True, eq=False)
class Faces:
    """One row a face. Boxes and points are in pixels of its (TILE, TILE) tile.

    hard: left out of the cascades' training. held_out: left out of all training.
    """

    tiles: np.ndarray
    boxes: np.ndarray
    points: np.ndarray
    occlusions: np.ndarray
    hard: np.ndarray
    held_out: np.ndarray

    def __len__(self) -> int:
        return len(self.tiles)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def marked(self) -> np.ndarray:
        return ~np.isnan(self.points[:, 0, 0])

    def frames(self) -> tuple[np.ndarray, np.ndarray]:
        """The middle of the eyes and mouth, and the line from the eyes down to the mouth. Both (n, 2), or NaN."""
        eyes, mouth = self.points[:, :2].mean(axis=1), self.points[:, 3:].mean(axis=1)
        return (eyes + mouth) / 2, mouth - eyes

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """Yaw and pitch in degrees, from where the nose lies and how far apart the eyes are; 0 without points."""
        middle, down = self.frames()
        nose, length = self.points[:, 2] - middle, np.hypot(*down.T) + 1e-6
        across = (nose[:, 0] * down[:, 1] - nose[:, 1] * down[:, 0]) / length**2
        along = (nose * down).sum(axis=1) / length**2
        spread = np.hypot(*(self.points[:, 1] - self.points[:, 0]).T) / length
        yaw = np.arctan2(across / _NOSE_DEPTH, spread / _EYE_DISTANCE)
        pitch = np.arcsin(((along - _NOSE_DROP) / _NOSE_DEPTH).clip(-1, 1))
        return np.nan_to_num(np.degrees(yaw)), np.nan_to_num(np.degrees(pitch))

    def mirrored(self, rows: np.ndarray) -> Self:
        """With the faces of a mask flipped left to right."""
        faces = self[np.arange(len(self))]
        faces.tiles[rows] = self.tiles[rows, :, ::-1]
        faces.boxes[rows, 0] = TILE - self.boxes[rows, 0] - self.boxes[rows, 2]
        faces.points[rows] = self.points[rows][:, [1, 0, 2, 4, 3]] * (-1, 1) + (TILE, 0)
        return faces


def are_long(boxes: np.ndarray) -> bool:
    return len(boxes) > 0 and bool(np.median(boxes[:, 2:].max(axis=1) / boxes[:, 2:].min(axis=1)) > LONG)


def load_faces(sets: Sequence[FaceSet], held_out: float, whole: bool = False) -> Faces:
    """The last faces of each set are held out, so that few photos have faces on both sides.

    whole: a set of long objects is shrunk until they fit their tiles, so that they no longer have the usual SIZE.
    """
    columns = [_load_set(one, held_out, whole) for one in sets]
    count = sum(len(column[0]) for column in columns)
    if count < MIN_FACES:
        raise InputError(f"training needs at least {MIN_FACES} labelled faces, and the labels hold {count}")
    return Faces(*map(np.concatenate, zip(*columns, strict=True)))


def _load_set(source: FaceSet, held_out: float, whole: bool) -> tuple[np.ndarray, ...]:
    rows, images = [], read_labels(source.labels)
    shrink = whole and are_long(np.reshape([box for one in images for box in one.boxes[~one.ignored]], (-1, 4)))
    for labelled in images:
        if not labelled.ignored.all():
            image = read_image(labelled.path)
            for i in np.flatnonzero(~labelled.ignored).tolist():
                is_hard = any(labelled.attributes[i].get(key) in values for key, values in source.hard.items())
                rows.append((*_cut_tile(image, labelled, i, shrink), is_hard))
    if not rows:
        raise InputError(f"{source.labels}: no face is labelled")
    tiles, boxes, points, hard = map(np.array, zip(*rows, strict=True))
    unmarked = np.isnan(points[:, 0, 0])
    if unmarked.mean() < 0.5:  # most have points, so these are too small, turned or covered to be given any
        hard |= unmarked
    last = np.arange(len(rows)) >= len(rows) * (1 - held_out)
    return tiles, boxes, points, np.full(len(rows), source.occlusion), hard, last


def _cut_tile(image: np.ndarray, labelled: LabelledImage, row: int, shrink: bool) -> tuple[np.ndarray, ...]:
    box = labelled.boxes[row]
    extent = TILE / LONG_SIDE * box[2:].max() if shrink else TILE / SIZE * np.sqrt(areas(box))
    centre, side = centres(box), max(round(extent), 1)
    if not ((centre >= 0) & (centre <= image.shape[::-1])).all() or side > 4 * max(image.shape):
        size = f"{image.shape[1]}x{image.shape[0]}"
        raise InputError(f"{labelled.path}: the box {box.tolist()} lies outside the picture, which is {size}")
    corner = np.round(centre - side / 2).astype(int)
    xs, ys = (
        np.clip(start + np.arange(side), 0, limit - 1) for start, limit in zip(corner, image.shape[::-1], strict=True)
    )
    method = cv2.INTER_AREA if side > TILE else cv2.INTER_LINEAR
    tile = cv2.resize(image[ys][:, xs], (TILE, TILE), interpolation=method)
    return tile, (box - (*corner, 0, 0)) * TILE / side, (labelled.points[row] - corner) * TILE / side

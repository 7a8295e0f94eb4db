"""Pictures in which everything outside the labelled boxes is not a face."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from surveil.boxes import areas, centres, f_overlap
from surveil.datasets.formats import read_labels
from surveil.errors import InputError
from surveil.images import find_images, read_image
from surveil.training.augmentation import degrade, similarity, warp, warp_boxes
from surveil.training.recipe import Augmentation

MAX_SIDE = 1024  # larger pictures are shrunk to this
CLOSE_UP = 320  # pixels a side
NEAR = 0.3  # a window whose F overlap with a labelled box is above this is no negative


@dataclass(frozen=True, eq=False)
class Background:
    image: np.ndarray
    boxes: np.ndarray
    ignored: np.ndarray

    def is_clear(self, boxes: np.ndarray) -> np.ndarray:
        """Which of some boxes are far from every labelled one."""
        return f_overlap(boxes, self.boxes).max(axis=1, initial=0) <= NEAR

    def varied(self, settings: Augmentation, rng: np.random.Generator) -> "Background":
        """Another picture of the same kind. One with no faces may also lie on its side or upside down."""
        image = self.image
        if not len(self.boxes) and rng.random() < 0.3:
            image = np.ascontiguousarray(np.rot90(image, int(rng.integers(1, 4))))
        size = np.array(image.shape[::-1])
        zoom = 2 ** rng.uniform(-0.25, 0.5) * np.exp(rng.normal(0, 0.05, 2))
        flip = -1 if rng.random() < 0.5 and (settings.mirror or not len(self.boxes)) else 1
        width, height = np.maximum(size * zoom, 1).astype(int).tolist()
        roll = rng.normal(0, 8) * (rng.random() < 0.6)
        matrix = similarity(size / 2, size * zoom / 2, (flip * zoom[0], zoom[1]), roll)
        image = degrade(warp(image, matrix, (width, height)), settings.degraded, rng)
        return Background(image, warp_boxes(self.boxes, matrix), self.ignored)

    def close_up(self, rng: np.random.Generator) -> "Background":
        """An enlarged part, around the largest face if there is one: single eyes and blurred lights look like faces."""
        centre, zoom = rng.random(2) * self.image.shape[::-1], 2 ** rng.uniform(0.5, 2)
        if len(self.boxes):
            box = self.boxes[areas(self.boxes).argmax()]
            centre, zoom = centres(box), min(CLOSE_UP * rng.uniform(0.25, 0.6) / max(box[2], 1), 4)
        matrix = similarity(centre, np.full(2, CLOSE_UP / 2), (zoom, zoom), 0)
        return Background(warp(self.image, matrix, (CLOSE_UP,) * 2), warp_boxes(self.boxes, matrix), self.ignored)


def load_backgrounds(
    folders: Sequence[Path], scenes: Sequence[Path], held_out: float
) -> tuple[list[Background], list[Background]]:
    """Those to train on, and every so many of each source, which are held out."""
    sources = [[_load(path, np.empty((0, 4)), np.empty(0, bool)) for path in _pictures(folder)] for folder in folders]
    sources += [[_load(one.path, one.boxes, one.ignored) for one in read_labels(labels)] for labels in scenes]
    if sum(map(len, sources)) < 2:
        raise InputError("training needs at least 2 backgrounds: a folder of pictures with no face, or labelled scenes")
    pictures, period = [picture for source in sources for picture in source], round(1 / held_out)
    return [picture for i, picture in enumerate(pictures) if i % period], pictures[::period]


def variations(
    pictures: Sequence[Background], settings: Augmentation, rng: np.random.Generator
) -> Iterator[Background]:
    """Without end, each picture once before any comes again."""
    while True:
        for index in rng.permutation(len(pictures)):
            yield pictures[index].varied(settings, rng)


def _pictures(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    if not (paths := find_images(folder)):
        raise InputError(f"{folder}: the folder holds no pictures")
    return paths


def _load(path: Path, boxes: np.ndarray, ignored: np.ndarray) -> Background:
    image = read_image(path)
    scale = min(MAX_SIDE / max(image.shape), 1)
    if scale < 1:
        size = [max(round(side * scale), 1) for side in image.shape[::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return Background(image, boxes * scale, ignored)

"""Reading still pictures, and the limit on a picture's size."""

import re
from pathlib import Path

import cv2
import numpy as np

from surveil.errors import InputError

MAX_SIDE = 16384
SUFFIXES = frozenset({".bmp", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})


def check_size(width: int, height: int, name: str = "the picture") -> None:
    if max(width, height) > MAX_SIDE:
        raise InputError(f"{name} is {width}x{height}; the limit is {MAX_SIDE} pixels a side")


def read_image(path: Path, colour: bool = False) -> np.ndarray:
    """The upright picture as uint8: grey, or BGR."""
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not data.size:
        raise InputError(f"{path}: the file is empty")
    try:
        image = cv2.imdecode(data, cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE)
    except cv2.error:  # OpenCV refuses the size in the header
        raise InputError(f"{path}: damaged, or larger than the limit of {MAX_SIDE} pixels a side") from None
    if image is None:
        raise InputError(f"{path}: not a picture, or damaged")
    check_size(image.shape[1], image.shape[0], str(path))
    return image


def natural_key(path: Path) -> list[int | str]:
    """Sorts frame2 before frame10."""
    return [int(part) if i % 2 else part.casefold() for i, part in enumerate(re.split(r"(\d+)", str(path)))]


def find_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The files of some kinds in a folder and below it, in natural order, without hidden files."""
    found = (p for p in folder.rglob("*") if p.suffix.lower() in suffixes and not p.name.startswith("."))
    return sorted((p for p in found if not p.is_dir()), key=natural_key)


def find_images(folder: Path) -> list[Path]:
    """The pictures in a folder and below it, in natural order, without hidden files."""
    return find_files(folder, SUFFIXES)

"""YOLO: a text file for each picture, with a line for each object in shares of the picture's sides."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from surveil.boxes import around
from surveil.datasets.labels import CLASS, NO_POINTS, Label, LabelledImage, checked_box
from surveil.datasets.pictures import PictureFinder, above, as_path, full
from surveil.datasets.text import Line, at, numbers, read_bytes, read_lines, whole
from surveil.errors import InputError
from surveil.images import find_files, find_images, read_image

NOT_LABELS = frozenset({"classes", "labels", "train", "val", "valid", "test", "readme", "license", "notes"})
_NAME_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml")
_SLACK = 0.1  # tools let a box reach a little past the picture


def label_files(folder: Path) -> list[Path]:
    """In a folder of labels or of pictures, or one that holds both."""
    files = find_files(_swapped(folder, "images", "labels"), frozenset({".txt"})) or find_files(
        folder, frozenset({".txt"})
    )
    return [path for path in files if path.name.split(".")[0].lower() not in NOT_LABELS or _has_picture(path)]


def read_folder(folder: Path, files: Sequence[Path]) -> list[LabelledImage]:
    """A picture with no label file shows no object, as YOLO has it."""
    labelled, pictures = read_files(files), _swapped(folder, "labels", "images")
    known = {full(image.path) for image in labelled}
    homes = {path.parent for path in known}
    others = (path for path in find_images(pictures) if full(path) not in known and full(path).parent in homes)
    return labelled + [LabelledImage.of(path, []) for path in others]


def read_files(files: Sequence[Path]) -> list[LabelledImage]:
    finder, names, images = PictureFinder(), _class_names(files[0]), []
    for path in files:
        with at(path, 1):
            picture = _picture(path, finder)
        images.append(_read(path, picture, names))
    return images


def read_list(path: Path, lines: list[Line]) -> list[LabelledImage]:
    """The pictures that a list such as train.txt names."""
    finder, names, images = PictureFinder(), _class_names(path), []
    for number, text in lines:
        name = as_path(text)
        with at(path, number):
            # CVAT's lists begin with a folder, data/, that its archives lack.
            name = Path(*name.parts[1:]) if name.parts[0] == "data" and (path.parent / name.parts[1]).is_dir() else name
            picture = finder.find(name, [path.parent, above(path.parent)])
        places = (
            folder / f"{picture.stem}.txt" for folder in (_swapped(picture.parent, "images", "labels"), picture.parent)
        )
        labels = next(filter(Path.is_file, places), None)
        images.append(_read(labels, picture, names) if labels else LabelledImage.of(picture, []))
    return images


def _read(path: Path, picture: Path, names: dict[int, str]) -> LabelledImage:
    labels, lines = [], read_lines(path)
    size = np.array(read_image(picture).shape[::-1]) if lines else np.ones(2)
    for number, text in lines:
        with at(path, number):
            kind, *values = numbers(text.split())
            box, points = _shape(np.array(values))
            name = names.get(whole(kind, "the class"), str(int(kind)))
            labels.append(Label(checked_box(box * np.tile(size, 2)), False, {CLASS: name}, points * size))
    return LabelledImage.of(picture, labels)


def _shape(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A box, alone or with five points that each have a visibility. Any other count could be read in two ways."""
    if len(values) not in (4, 19):
        raise ValueError(
            f"expected the class, the centre's x and y, the width and the height; found {len(values) + 1} numbers"
        )
    if not (np.abs(values[:4] - 0.5) <= 0.5 + _SLACK).all():
        raise ValueError("the centre and the size should be shares of the picture, from 0 to 1")
    if min(values[2:4]) <= 0:
        raise ValueError("the width and the height should be above 0")
    marks = values[4:].reshape(-1, 3)
    return around(values[:2], values[2:4]), marks[:, :2] if len(marks) and marks[:, 2].all() else NO_POINTS


def _picture(path: Path, finder: PictureFinder) -> Path:
    here = path.parent
    return finder.find(Path(path.stem), [_swapped(here, "labels", "images"), here, above(here) / "JPEGImages"])


def _has_picture(path: Path) -> bool:
    try:
        return bool(_picture(path, PictureFinder()))
    except ValueError:
        return False


def _swapped(folder: Path, old: str, new: str) -> Path:
    """With the last folder named `old` replaced, if that gives a folder."""
    for parts in folder.parts, full(folder).parts:
        if old in parts:
            last = len(parts) - 1 - parts[::-1].index(old)
            other = Path(*parts[:last], new, *parts[last + 1 :])
            return other if other.is_dir() else folder
    return folder


def _class_names(near: Path) -> dict[int, str]:
    places = (folder / name for folder in full(near).parents[:3] for name in _NAME_FILES)
    if not (path := next(filter(Path.is_file, places), None)):
        return {}
    if path.suffix != ".yaml":
        return {index: line.text for index, line in enumerate(read_lines(path))}
    try:
        names = yaml.safe_load(read_bytes(path)).get("names", {})
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(index): str(name) for index, name in pairs if not isinstance(name, list | dict)}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError):
        raise InputError(f"{path}: not YAML with a list of class names") from None

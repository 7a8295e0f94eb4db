"""COCO JSON."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from surveil.datasets.labels import CLASS, NO_POINTS, Label, LabelledImage, checked_box
from surveil.datasets.pictures import above, as_path
from surveil.datasets.text import bad_label, read_bytes
from surveil.errors import InputError

_SEPARATOR = re.compile(r"[\s,]*")


def read_coco(path: Path) -> list[LabelledImage]:
    data = read_bytes(path)
    try:
        coco = json.loads(data)
        names = {image["id"]: as_path(image["file_name"]) for image in coco["images"]}
        categories = {category["id"]: str(category.get("name")) for category in coco.get("categories") or ()}
        annotations = list(coco["annotations"])
    except json.JSONDecodeError as error:
        raise bad_label(path, error.lineno, f"not JSON ({error.msg}, column {error.colno})") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON ({error})") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not COCO, which has annotations, and images with an id and a file_name") from None
    if len(names) < len(coco["images"]):
        raise InputError(f"{path}: two images have the same id")
    labels = defaultdict(list)
    for index, annotation in enumerate(annotations):
        try:
            if annotation["image_id"] not in names:
                raise ValueError(f"no image has the id {annotation['image_id']!r}")
            labels[annotation["image_id"]].append(_label(annotation, categories))
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            cause = f" lacks {error}" if isinstance(error, KeyError) else f": {error}"
            raise bad_label(path, _line_of(data, index), f"annotation {index + 1}{cause}") from None
    folders = _folders(path)
    return [LabelledImage.of(_picture(name, folders), labels[key]) for key, name in names.items()]


def _label(annotation: dict[str, Any], categories: dict[Any, str]) -> Label:
    marks = np.array(annotation.get("keypoints") or (), float)
    points = marks.reshape(5, 3)[:, :2] if marks.shape == (15,) and marks[2::3].all() else NO_POINTS
    attributes = dict(annotation.get("attributes") or {})
    if len(categories) > 1 and annotation.get("category_id") in categories:
        attributes.setdefault(CLASS, categories[annotation["category_id"]])
    return Label(checked_box(annotation["bbox"]), bool(int(annotation.get("iscrowd") or 0)), attributes, points)


def _folders(path: Path) -> list[Path]:
    """Beside the file; then as COCO itself, CVAT, FiftyOne and Label Studio lay a set out."""
    here, root, split = path.parent, above(path.parent), path.stem.rpartition("_")[2]
    others = (root / split, root / "images" / split, here / split, here / "images" / split, here / "images")
    return [here, *filter(Path.is_dir, (*others, here / "data", root / "images", root))]


def _picture(name: Path, folders: list[Path]) -> Path:
    """One that is nowhere is reported by whoever reads it."""
    places = (folder / part for part in (name, name.name) for folder in folders)
    return next(filter(Path.is_file, places), folders[0] / name)


def _line_of(data: bytes, index: int) -> int:
    """Where an annotation begins. The JSON parser keeps no positions, so this steps over the ones before it."""
    text, decoder = data.decode(json.detect_encoding(data)), json.JSONDecoder()
    start = re.search(r'"annotations"\s*:\s*\[', text)
    position = start.end() if start else 0
    for _ in range(index + 1):
        gap = _SEPARATOR.match(text, position)
        begins = gap.end() if gap else position
        try:
            position = decoder.raw_decode(text, begins)[1]
        except ValueError:  # some other list has that name
            break
    return text.count("\n", 0, begins) + 1

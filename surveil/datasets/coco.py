"""COCO JSON."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from surveil.datasets.labels import LabelledImage
from surveil.errors import InputError


def read_coco(path: Path) -> list[LabelledImage]:
    """Pictures are named relative to the file's folder."""
    try:
        coco = json.loads(path.read_bytes())
        files = {image["id"]: path.parent / image["file_name"] for image in coco["images"]}
        annotations = list(coco["annotations"])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON ({error})") from None
    except (KeyError, TypeError):
        raise InputError(f"{path}: not COCO, which has annotations, and images with an id and a file_name") from None
    rows = defaultdict(list)
    for number, annotation in enumerate(annotations, 1):
        try:
            if annotation["image_id"] not in files:
                raise ValueError(f"no image has the id {annotation['image_id']}")
            rows[annotation["image_id"]].append(_row(annotation))
        except KeyError as error:
            raise InputError(f"{path}: annotation {number} lacks {error}") from None
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: annotation {number}: {error}") from None
    return [_image(file, rows[key]) for key, file in files.items()]


def _row(annotation: dict[str, Any]) -> tuple[np.ndarray, bool, np.ndarray, dict[str, Any]]:
    box = np.array(annotation["bbox"], float)
    if box.shape != (4,) or not np.isfinite(box).all() or min(box[2:]) <= 0:
        raise ValueError(f"the bbox {annotation['bbox']} is not x, y and a positive width and height")
    marks = np.array(annotation.get("keypoints") or (), float)
    points = marks.reshape(5, 3)[:, :2] if marks.shape == (15,) and marks[2::3].all() else np.full((5, 2), np.nan)
    return box, bool(annotation.get("iscrowd")), points, dict(annotation.get("attributes") or {})


def _image(file: Path, rows: list[Any]) -> LabelledImage:
    boxes, ignored, points, attributes = zip(*rows, strict=True) if rows else ((),) * 4
    return LabelledImage(
        file, np.reshape(boxes, (-1, 4)), np.array(ignored, bool), np.reshape(points, (-1, 5, 2)), attributes
    )

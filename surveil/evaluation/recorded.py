"""Detections that were saved as JSON Lines, by `surveil detect`, `surveil run` or any other detector."""

import json
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from surveil.datasets.labels import checked_box
from surveil.datasets.pictures import as_path, full
from surveil.datasets.text import at, bad_label, numbers, read_lines
from surveil.errors import InputError
from surveil.evaluation.outcome import Found
from surveil.evaluation.sets import LabelledSet

log = logging.getLogger(__name__)

Faces = list[dict[str, Any]]


def read_recorded(path: Path, labelled: LabelledSet) -> list[Faces]:
    """The `faces` of each picture of the set. Lines about other pictures are passed over."""
    sources: dict[tuple[str, int], dict[tuple[str, ...], Faces]] = defaultdict(dict)
    for number, text in read_lines(path):
        with at(path, number):
            source, frame, faces = _record(text)
        if source.parts in sources[source.name, frame]:
            raise bad_label(path, number, f"a second line for {source}, frame {frame}")
        sources[source.name, frame][source.parts] = faces
    frames = []
    for index, image in enumerate(labelled.labels):
        whole = full(image.path)
        frames.append(_closest(whole, sources[whole.name, index if labelled.video else 0]))
    if missing := [index for index, faces in enumerate(frames) if faces is None]:
        counts = f"{len(missing)} of the {len(frames)} pictures of {labelled.name}"
        if len(missing) == len(frames):
            raise InputError(
                f"{path}: no line's source is a picture of {labelled.name}, such as {labelled.labels[0].path}"
            )
        log.warning(
            "%s: no line for %s, such as %s; their faces count as missed", path, counts, labelled.title(missing[0])
        )
    return [faces or [] for faces in frames]


def as_found(faces: Faces) -> Found:
    return Found(
        np.reshape([face["box"] for face in faces], (-1, 4)), np.array([face["score"] for face in faces], float)
    )


def _record(text: str) -> tuple[Path, int, Faces]:
    try:
        record = json.loads(text)
        faces = [
            {
                "box": checked_box(face["box"]),
                "score": numbers([str(face.get("score", 1))])[0],
                "person": None if face.get("person") is None else str(face["person"]),
            }
            for face in record["faces"]
        ]
        return as_path(record["source"]), int(record.get("frame", 0)), faces
    except (json.JSONDecodeError, RecursionError):
        raise ValueError("not JSON") from None
    except (KeyError, TypeError, AttributeError, OverflowError):
        raise ValueError("expected a source, and faces that each have a box") from None


def _closest(picture: Path, named_alike: dict[tuple[str, ...], Faces]) -> Faces | None:
    """The source that shares most of the end of the picture's path: the set may have moved since."""
    if len(named_alike) < 2:
        return next(iter(named_alike.values()), None)
    for length in range(len(picture.parts), 0, -1):
        if (faces := named_alike.get(picture.parts[-length:])) is not None:
            return faces
    for length in range(2, len(picture.parts) + 1):
        named_alike = {
            parts: faces for parts, faces in named_alike.items() if parts[-length:] == picture.parts[-length:]
        }
        if len(named_alike) < 2:
            break
    return next(iter(named_alike.values())) if len(named_alike) == 1 else None

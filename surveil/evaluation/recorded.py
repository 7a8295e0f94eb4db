"""Detections that were saved as JSON Lines, by `surveil detect`, `surveil run` or any other detector."""

import json
import logging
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
    """The `faces` of each picture of the set. Lines about other pictures are passed over.

    The set may have moved since, so a line belongs to the picture whose path ends most like its source.
    """
    endings = _endings(labelled)
    frames: list[Faces | None] = [None] * len(labelled)
    likeness, tied = [0] * len(labelled), dict[int, int]()
    for number, text in read_lines(path):
        with at(path, number):
            source, frame, faces = _record(text)
        known = (source.parts[i:] for i in range(len(source.parts)) if (frame, source.parts[i:]) in endings)
        if (ending := next(known, None)) and (index := endings[frame, ending]) is not None:
            if len(ending) > likeness[index]:
                frames[index], likeness[index] = faces, len(ending)
                tied.pop(index, None)
            elif len(ending) == likeness[index]:
                tied[index] = number
    for index, number in tied.items():
        raise bad_label(path, number, f"a second line for {labelled.title(index)} of {labelled.name}")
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


def _endings(labelled: LabelledSet) -> dict[tuple[int, tuple[str, ...]], int | None]:
    """For a frame's number and the end of a path: the picture's index, or None if several end so."""
    endings: dict[tuple[int, tuple[str, ...]], int | None] = {}
    for index, image in enumerate(labelled.labels):
        parts = full(image.path).parts
        for start in range(len(parts)):
            key = index if labelled.video else 0, parts[start:]
            endings[key] = None if key in endings else index
    return endings

"""`surveil detect`: each frame on its own, with no tracking."""

import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from surveil.cli.options import detector_options
from surveil.config import Config
from surveil.errors import InputError, SettingsError
from surveil.images import SUFFIXES, find_files
from surveil.log.jsonl import write_line
from surveil.monitor.sources import VIDEO_SUFFIXES, open_source

log = logging.getLogger(__name__)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@detector_options
@click.option("--eyes", is_flag=True, help="Also give the positions of each face's eyes.")
@click.option("--attribute", "attributes", multiple=True, metavar="FILE", help="A model from `train --attribute`.")
def detect(paths: tuple[str, ...], config: Config, eyes: bool, attributes: tuple[str, ...]) -> int:
    """Find the faces in images, folders or videos, and print one JSON line for each frame.

    A file that cannot be read is reported, the rest go on, and the exit status is 1.
    """
    describe = _describer(config, eyes, attributes)
    status = 0
    for address in _files(paths):
        try:
            source = open_source(address, config.capture)
            for frame in source.frames():
                write_line(sys.stdout, source.label, frame.index, frame.time, describe(frame.grey))
        except InputError as error:
            log.error("surveil: %s", error)
            status = 1
    return status


def _describer(config: Config, eyes: bool, attributes: tuple[str, ...]) -> Callable[[np.ndarray], list[dict[str, Any]]]:
    """From a picture to the `faces` of its line."""
    from surveil.detection.attributes import AttributeClassifier  # --help should not wait for the detector
    from surveil.detection.detector import Detector
    from surveil.detection.eyes import EyeLocator

    detector, locator = Detector(**config.detector.model_dump()), EyeLocator() if eyes else None
    classifiers = {one.name: one for one in map(AttributeClassifier, attributes)}
    if len(classifiers) < len(attributes):
        raise SettingsError("--attribute: two of the models are for the same attribute")

    def describe(image: np.ndarray) -> list[dict[str, Any]]:
        faces = detector.detect(image)
        records = faces.records()
        if locator:
            for record, points in zip(records, locator.locate(image, faces.boxes).round(1).tolist(), strict=True):
                record["eyes"] = points
        for name, classifier in classifiers.items():
            for record, verdict in zip(records, classifier.classify(image, faces.boxes), strict=True):
                record.setdefault("attributes", {})[name] = verdict
        return records

    return describe


def _files(paths: tuple[str, ...]) -> Iterator[str]:
    """Each folder's pictures and videos in its place. An empty folder stays, to be reported."""
    for path in paths:
        found = find_files(Path(path), SUFFIXES | VIDEO_SUFFIXES) if path and Path(path).is_dir() else []
        yield from map(str, found) if found else [path]

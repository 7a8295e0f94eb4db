"""`surveil detect`: each frame on its own, with no tracking."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from surveil.cli.options import detector_options
from surveil.config import Config
from surveil.errors import InputError
from surveil.images import SUFFIXES, find_files
from surveil.log.jsonl import write_line
from surveil.monitor.sources import VIDEO_SUFFIXES, open_source

log = logging.getLogger(__name__)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@detector_options
def detect(paths: tuple[str, ...], config: Config) -> int:
    """Find the faces in images, folders or videos, and print one JSON line for each frame.

    A file that cannot be read is reported, the rest go on, and the exit status is 1.
    """
    from surveil.detection.detector import Detector  # --help should not wait for numba

    detector = Detector(**config.detector.model_dump())
    status = 0
    for address in _files(paths):
        try:
            source = open_source(address, config.capture)
            for frame in source.frames():
                write_line(sys.stdout, source.label, frame.index, frame.time, detector.detect(frame.grey).records())
        except InputError as error:
            log.error("surveil: %s", error)
            status = 1
    return status


def _files(paths: tuple[str, ...]) -> Iterator[str]:
    """Each folder's pictures and videos in its place. An empty folder stays, to be reported."""
    for path in paths:
        found = find_files(Path(path), SUFFIXES | VIDEO_SUFFIXES) if path and Path(path).is_dir() else []
        yield from map(str, found) if found else [path]

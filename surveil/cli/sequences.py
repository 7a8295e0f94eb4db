"""Opening a MOTChallenge sequence, for `evaluate` and `experiments`."""

import configparser
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from surveil.datasets.mot import is_mot
from surveil.datasets.pictures import above
from surveil.datasets.text import read_lines
from surveil.errors import InputError
from surveil.evaluation.sets import LabelledSet
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import VIDEO_SUFFIXES, open_source


def ground_truth(path: Path) -> Path | None:
    """The MOTChallenge file that `path` is or holds, if any."""
    return next(filter(is_mot, (path, path / "gt" / "gt.txt", path / "gt.txt")), None)


def open_sequence(name: str, truth: Path, video: Path | None, settings: CaptureSettings) -> LabelledSet:
    video = video or _video_of(truth)
    source = open_source(str(video.absolute()), settings)
    if source.live:
        raise InputError(f"{video}: not a recording")

    def frames() -> Iterator[Callable[[], np.ndarray]]:
        for frame in source.frames():
            yield lambda frame=frame: frame.grey  # type: ignore[misc]

    return LabelledSet.of_sequence(name, truth, video, frames)


def timed(settings: CaptureSettings, video: Path) -> CaptureSettings:
    """With the frame rate of the sequence's seqinfo.ini, unless the settings give one."""
    info = above(video) / "seqinfo.ini"
    if "folder_fps" in settings.model_fields_set or not (video.is_dir() and info.is_file()):
        return settings
    parser = configparser.ConfigParser()
    try:
        parser.read_file(line.text for line in read_lines(info))
        return settings.parse(settings.model_dump() | {"folder_fps": parser.getfloat("Sequence", "frameRate")})
    except (configparser.Error, ValueError):
        raise InputError(f"{info}: expected a frameRate above 0 in the section [Sequence]") from None


def _video_of(truth: Path) -> Path:
    """door.mp4 beside door.gt.txt, or img1 as MOTChallenge lays a sequence out."""
    stem = truth.stem.removesuffix(".gt").removesuffix("_gt").removesuffix("-gt")
    videos = [
        path for path in sorted(truth.parent.iterdir()) if path.stem == stem and path.suffix.lower() in VIDEO_SUFFIXES
    ]
    for path in (*videos, above(truth.parent) / "img1", truth.parent / "img1"):
        if path.exists():
            return path
    raise InputError(f"{truth}: no video of that name or folder img1 is beside it; give --video")

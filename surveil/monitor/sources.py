"""What an address means: a camera, a stream, a video file or a folder of frames."""

import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Generator
from functools import partial
from itertools import count
from pathlib import Path
from time import thread_time

import cv2
import numpy as np

from surveil.credentials import expand_url, redact
from surveil.errors import InputError
from surveil.frames import Frame
from surveil.images import SUFFIXES, find_images, read_image
from surveil.monitor.settings import CaptureSettings

log = logging.getLogger(__name__)

SCHEMES = ("rtsp", "rtsps", "http", "https")
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "264 265 3gp asf avi dav flv h264 h265 hevc m2ts m4v mkv mov mp4 mpeg mpg mts ps ts webm wmv".split()  # noqa: SIM905
)


class Source(ABC):
    """label: the address without its password.
    live: frames do not wait to be read, and their end is an outage.
    timed: the frames' own times can be trusted; otherwise they are timed as they arrive.
    patient: it may be absent at the start, and is then waited for.
    path: of a video that is a plain file.
    """

    live = False
    timed = True
    patient = False
    path: Path | None = None

    def __init__(self, label: str) -> None:
        self.label = label

    @abstractmethod
    def frames(self) -> Generator[Frame, None, None]:
        """Open the source and read it to its end. Raises `InputError`. Each call starts afresh."""


class Video(Source):
    """A file, given as a path, or a stream, given as a URL."""

    def __init__(self, label: str, location: Path | str, settings: CaptureSettings, keep_packets: bool) -> None:
        super().__init__(label)
        self.live = self.patient = isinstance(location, str)
        self.path = location if isinstance(location, Path) and location.is_file() else None  # a pipe is read but once
        self._location, self._settings, self._keep_packets = location, settings, keep_packets

    def frames(self) -> Generator[Frame, None, None]:
        from surveil.monitor.video import VideoReader  # a photo should not wait for FFmpeg to load

        with VideoReader(self._location, self.label, self._settings, self._keep_packets) as reader:
            self.live, self.timed = reader.live, reader.timed
            yield from reader.frames()


class Pictures(Source):
    """Still pictures as the frames of a video. One that cannot be read is reported and left out."""

    def __init__(self, label: str, paths: list[Path], fps: float) -> None:
        super().__init__(label)
        self.paths, self.fps = paths, fps

    def frame(self, index: int) -> Frame:
        began, path = thread_time(), self.paths[index]
        pixels = partial(_picture_pixels, path, read_image(path))
        return Frame(index, index / self.fps, pixels, seconds=thread_time() - began)

    def frames(self) -> Generator[Frame, None, None]:
        skipped = 0
        for index in range(len(self.paths)):
            try:
                frame = self.frame(index)
            except InputError as error:
                if len(self.paths) == 1:
                    raise
                log.warning("%s", error)
                skipped += 1
                continue
            yield frame
        if skipped:
            raise InputError(f"{self.label}: {skipped} of {len(self.paths)} pictures could not be read")


class Camera(Source):
    """A local camera, through OpenCV, which knows each system's capture interface."""

    live, timed = True, False

    def __init__(self, label: str, device: int | str) -> None:
        super().__init__(label)
        self._device = device

    def frames(self) -> Generator[Frame, None, None]:
        camera = cv2.VideoCapture(self._device)
        try:
            if not camera.isOpened():
                raise InputError(f"{self.label}: the camera cannot be opened; it is absent, in use or not permitted")
            for index in count():
                began = thread_time()
                received, image = camera.read()
                if not received:
                    raise InputError(f"{self.label}: the camera sends no picture")
                pixels = partial(_camera_pixels, image, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
                yield Frame(index, 0.0, pixels, seconds=thread_time() - began)
        finally:
            camera.release()


class Broken(Source):
    """Stands for a source that could not be opened, so that it fails on its own while others run."""

    def __init__(self, label: str, error: InputError) -> None:
        super().__init__(label)
        self._error = error

    def frames(self) -> Generator[Frame, None, None]:
        raise self._error


def _picture_pixels(path: Path, grey: np.ndarray, colour: bool) -> np.ndarray:
    if not colour:
        return grey
    try:
        return read_image(path, colour=True)
    except InputError:  # it has been moved since
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)


def _camera_pixels(image: np.ndarray, grey: np.ndarray, colour: bool) -> np.ndarray:
    return image.copy() if colour else grey


def open_source(address: str, settings: CaptureSettings, keep_packets: bool = False) -> Source:
    """The source at an address. Whatever can be checked without reading a frame is checked here."""
    source = _choose(address, settings, keep_packets)
    if keep_packets and not isinstance(source, Video):
        log.warning("%s: no clips are kept, because it gives no compressed video", source.label)
    return source


def _choose(address: str, settings: CaptureSettings, keep_packets: bool) -> Source:
    path = Path(address)
    if address.isdecimal() and len(address) <= 3 and not path.is_dir():
        return Camera(f"camera {address}", int(address))
    if re.match(r"\w+://|\$\{", address):
        url = expand_url(address)
        scheme, _, rest = url.partition("://")
        if scheme.lower() not in SCHEMES:
            raise InputError(f"{redact(address)}: a stream's address starts with one of {', '.join(SCHEMES)}")
        return Video(redact(address), f"{scheme.lower()}://{rest}", settings, keep_packets)
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{redact(address)}: {error.strerror}") from None  # it may be a mistyped URL
    label = os.fsencode(address).decode(errors="backslashreplace")
    if path.is_char_device():
        return Camera(label, address)
    if path.is_dir():
        if not (paths := find_images(path)):
            raise InputError(f"{label}: the folder holds no pictures")
        return Pictures(label, paths, settings.folder_fps)
    if path.is_file() and not size:
        raise InputError(f"{label}: the file is empty")
    if path.suffix.lower() in SUFFIXES:
        return Pictures(label, [path], settings.folder_fps)
    return Video(label, path, settings, keep_packets)

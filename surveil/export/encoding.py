"""Writing H.264 with the source's timestamps and sound, to a file that is whole or absent."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from fractions import Fraction
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import av
import cv2
import numpy as np

from surveil.errors import SurveilError
from surveil.export.footage import Cut
from surveil.export.sound import Sound
from surveil.replacing import replacing

FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
TICK = Fraction(1, 90000)
BT601 = 6  # the matrix by which OpenCV converts


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file with no name while it is written, so that not even kill -9 leaves a part of it."""
    try:
        with TemporaryFile(dir=path.parent) as file:
            yield file
            file.seek(0)
            with replacing(path) as draft, draft.open("wb") as copy:
                shutil.copyfileobj(file, copy)
    except (OSError, av.FFmpegError) as error:
        raise SurveilError(f"{path}: {error.strerror or error}") from None


def encode(pictures: Iterable[tuple[float, np.ndarray]], cuts: Sequence[Cut], path: Path) -> int:
    """Write BGR pictures at their times, and give their number. All take the size of the first, made even."""
    count, ticks, pictures = 0, -1, iter(pictures)
    with whole_file(path) as file, ExitStack() as stack:
        first = next(pictures)
        height, width = first[1].shape[:2]
        output = stack.enter_context(av.open(file, "w", format=FORMATS[path.suffix.lower()]))
        if cuts[0].epoch is not None:
            began = datetime.fromtimestamp(cuts[0].epoch - cuts[0].shift, UTC)
            output.metadata["creation_time"] = f"{began:%Y-%m-%dT%H:%M:%S.%fZ}"
        with cuts[0].open() as source:
            rate = Fraction(1 / source.step).limit_denominator(1001)
            stream = output.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            codec.time_base = stream.time_base = TICK
            codec.colorspace, codec.color_range, codec.thread_type = BT601, 1, "AUTO"
            if aspect := source.pixel_aspect(width):
                codec.sample_aspect_ratio = aspect
            tracks = source.sound_tracks().items()
            sounds = [stack.enter_context(closing(Sound(output, cuts, *track))) for track in tracks]
        for time, picture in chain([first], pictures):
            if picture.shape[:2] != (height, width):
                picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
            if width % 2 or height % 2:
                picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts = ticks = max(round(time / TICK), ticks + 1)
            frame.time_base = TICK
            output.mux(stream.encode(frame))
            for sound in sounds:
                sound.advance(time)
            count += 1
        output.mux(stream.encode())
        for sound in sounds:
            sound.advance(float("inf"))
    return count

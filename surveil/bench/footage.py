"""The videos that are timed, and pictures from them."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surveil import demo
from surveil.frames import Frame
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.video import VideoReader

SAMPLES = 8  # at least so many pictures are kept, and fewer than twice as many


@dataclass(frozen=True)
class Footage:
    """samples: BGR pictures, evenly spread over the video's `frames`."""

    name: str
    path: Path
    frames: int
    samples: list[np.ndarray]

    @property
    def title(self) -> str:
        height, width = self.samples[0].shape[:2]
        return f"{self.name} ({width}x{height}, {self.frames:,} frames)"


def read_footage(path: Path, name: str) -> Footage:
    kept: list[Frame] = []
    every = 1
    with closing(VideoReader(path, name, CaptureSettings())) as reader:
        for frame in reader.frames():
            if frame.index % every == 0:
                kept.append(frame)
            if len(kept) == 2 * SAMPLES:
                kept, every = kept[::2], 2 * every
    return Footage(name, path.resolve(), frame.index + 1, [frame.colour() for frame in kept])


def demo_footage(folder: Path) -> list[Footage]:
    """The demo's scene with its visitors, and with nobody but the poster."""
    demo.write_video(folder / "busy.mp4")
    demo.write_video(folder / "idle.mp4", cast=())
    return [read_footage(folder / f"{kind}.mp4", f"{kind} demo") for kind in ("busy", "idle")]


def tiled(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Cut or repeated to a size. Enlarging would smooth away the detail that costs a cascade its time."""
    times = -(-height // image.shape[0]), -(-width // image.shape[1]), 1
    return np.ascontiguousarray(np.tile(image, times)[:height, :width])

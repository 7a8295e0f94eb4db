"""One picture from a source, converted only as far as someone asks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

Pixels = Callable[[bool], np.ndarray]
"""Returns the upright picture as uint8: BGR when given True, otherwise grey. Any thread may call it.

It may also have a `shape`, and a method `luma` that gives an array or None with a flag `limited` for its levels, to
spare `Frame` a conversion.
"""


class Packet(NamedTuple):
    """A piece of the compressed stream, kept for clips. `stream` is a PyAV stream that describes the codec."""

    data: bytes
    time: float
    keyframe: bool
    stream: Any


@dataclass(eq=False, slots=True)
class Frame:
    """index: counts from 0, including frames that are later dropped.
    time: seconds from the source's first frame; always rising.
    epoch: the UTC timestamp at which `time` was 0.
    seconds: spent on reading and decoding.
    packets: those read since the frame before, if the source was asked to keep them.
    cells: the picture in coarse cells, once `monitor.changes` has averaged them.
    """

    index: int
    time: float
    pixels: Pixels
    epoch: float = 0.0
    seconds: float = 0.0
    packets: tuple[Packet, ...] = ()
    arrived: float = field(default_factory=monotonic)
    cells: np.ndarray | None = None
    _shape: tuple[int, ...] = ()
    _grey: np.ndarray | None = None
    _luma: np.ndarray | None = None

    @property
    def grey(self) -> np.ndarray:
        """(height, width) uint8, perhaps with padded rows. Do not write to it."""
        if self._grey is None:
            self._grey = self.pixels(False)
        return self._grey

    @property
    def shape(self) -> tuple[int, ...]:
        """Height and width."""
        if not self._shape:
            self._shape = getattr(self.pixels, "shape", None) or self.grey.shape
        return self._shape

    @property
    def luma(self) -> np.ndarray:
        """`grey`, or the same with video's narrower levels if that needs no conversion. For comparing frames."""
        if self._luma is None:
            plane = self.pixels.luma() if hasattr(self.pixels, "luma") else None
            self._luma = self.grey if plane is None else plane
        return self._luma

    def unconverted(self) -> tuple[np.ndarray, bool]:
        """`luma`, and whether it has video's levels."""
        luma = self.luma
        return luma, luma is not self._grey and self.pixels.limited  # type: ignore[attr-defined]

    def colour(self) -> np.ndarray:
        """(height, width, 3) BGR, converted anew on each call."""
        return self.pixels(True)

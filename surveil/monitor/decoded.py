"""A decoded picture as arrays. Its size and its brightness plane cost nothing; grey and colour are made on demand."""

import threading

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from surveil.detection.grey import stretch

_TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
_PLANAR = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "nv12"}  # 8-bit brightness comes first


class Converters(threading.local):
    """Setting up a conversion costs more than running it, and two threads cannot share one."""

    def __init__(self) -> None:
        self.grey, self.colour = VideoReformatter(), VideoReformatter()


class Decoded:
    """The `pixels` of a frame of video."""

    __slots__ = ("_converters", "_picture")

    def __init__(self, picture: av.VideoFrame, converters: Converters) -> None:
        self._picture, self._converters = picture, converters

    @property
    def shape(self) -> tuple[int, int]:
        picture = self._picture
        return (picture.width, picture.height) if picture.rotation % 180 == 90 else (picture.height, picture.width)

    def __call__(self, colour: bool) -> np.ndarray:
        picture = self._picture
        if colour or (image := self._plane()) is None:
            converter, layout = (self._converters.colour, "bgr24") if colour else (self._converters.grey, "gray")
            image = converter.reformat(picture, format=layout, dst_color_range="JPEG", threads=1).to_ndarray()
        elif self.limited:
            image = stretch(image, np.empty(image.shape, np.uint8))
        turn = _TURNS.get(picture.rotation % 360)
        return image if turn is None else cv2.rotate(image, turn)

    @property
    def limited(self) -> bool:
        """Whether the brightness plane has video's levels."""
        return self._picture.color_range != ColorRange.JPEG and "j" not in self._picture.format.name

    def luma(self) -> np.ndarray | None:
        return None if self._picture.rotation % 360 in _TURNS else self._plane()

    def _plane(self) -> np.ndarray | None:
        """The decoder's own memory. It predicts later frames from it, so none may write there."""
        picture = self._picture
        if picture.format.name not in _PLANAR or (plane := VideoPlane(picture, 0)).line_size <= 0:
            return None
        memory = memoryview(plane).toreadonly()  # type: ignore[arg-type]
        return np.ndarray((picture.height, picture.width), np.uint8, memory, strides=(plane.line_size, 1))

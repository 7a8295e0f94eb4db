"""A decoded picture as arrays. Its size and its brightness plane cost nothing; grey and colour are made on demand."""

import threading

import av
import cv2
import numpy as np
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

    __slots__ = ("_converters", "_picture", "_turn", "shape")

    def __init__(self, picture: av.VideoFrame, converters: Converters) -> None:
        self._picture, self._converters = picture, converters
        degrees = round(picture.rotation) % 360
        self._turn = _TURNS.get(degrees)
        self.shape = (picture.width, picture.height) if degrees in (90, 270) else (picture.height, picture.width)

    def __call__(self, colour: bool) -> np.ndarray:
        picture = self._picture
        if colour or (plane := self._plane()) is None:
            converter, layout = (self._converters.colour, "bgr24") if colour else (self._converters.grey, "gray")
            image = converter.reformat(picture, format=layout, dst_color_range="JPEG", threads=1).to_ndarray()
        else:
            image = plane[:, : picture.width]
            if self.limited:
                image = stretch(image, np.empty(image.shape, np.uint8))
        return image if self._turn is None else cv2.rotate(image, self._turn)

    @property
    def limited(self) -> bool:
        """Whether the brightness plane has video's levels."""
        return self._picture.color_range != ColorRange.JPEG and "j" not in self._picture.format.name

    def luma(self) -> np.ndarray | None:
        plane = self._plane() if self._turn is None else None
        return None if plane is None else plane[:, : self.shape[1]]

    def _plane(self) -> np.ndarray | None:
        """The decoder's own memory, with its padding. It predicts later frames from it, so none may write there."""
        if self._picture.format.name not in _PLANAR or (plane := self._picture.planes[0]).line_size <= 0:
            return None
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)  # type: ignore[call-overload]
        rows.flags.writeable = False
        return rows

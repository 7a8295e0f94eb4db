"""A frame at the size at which it is shown. This is the costly part of showing it, and runs in the background."""

import cv2
import numpy as np
from PyQt6.QtGui import QImage

from surveil.export.painting import blur
from surveil.viewing.moments import Moment

BLUR_MARGIN = 0.3  # of a face's size, on each side
BLIND_CELLS = 12  # across a picture that is blurred all over


def render(moment: Moment, room: tuple[int, int], blurred: bool) -> tuple[QImage, tuple[int, int]]:
    """The largest picture that fits into `room`, in device pixels; and the frame's own width and height."""
    assert moment.frame
    picture = moment.frame.colour()
    height, width = picture.shape[:2]
    scale = min(room[0] / width, room[1] / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:  # halving is quick, and does not alias
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2), interpolation=cv2.INTER_AREA)
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)
    if blurred and moment.faces is None:  # nobody knows yet where the faces are
        picture = cv2.resize(cv2.resize(picture, (BLIND_CELLS,) * 2, interpolation=cv2.INTER_AREA), size)
    elif blurred:
        boxes = scale * np.reshape([*(face.box for face in moment.faces or ()), *moment.missed], (-1, 4))
        blur(picture, np.hstack([boxes[:, :2] - BLUR_MARGIN * boxes[:, 2:], (1 + 2 * BLUR_MARGIN) * boxes[:, 2:]]))
    return _as_image(picture), (width, height)


def _as_image(picture: np.ndarray) -> QImage:
    """BGR, converted straight into the memory of the image."""
    height, width = picture.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    if not (bits := image.bits()):
        raise MemoryError
    bits.setsize(image.sizeInBytes())
    cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA, np.ndarray((height, width, 4), np.uint8, bits))  # type: ignore[arg-type]
    return image

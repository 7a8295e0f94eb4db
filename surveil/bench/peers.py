"""Other face detectors, where this environment has them. As a script, runs one over a video."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from surveil.errors import InputError

Peer = Callable[[np.ndarray], object]
"""Detects in a BGR picture."""

_OPENCV: Any = cv2  # what it has depends on its version


def installed(yunet: Path | None) -> list[str]:
    """The names for `load`. OpenCV 5 has no Haar cascades, and no OpenCV has YuNet's weights."""
    names = ["haar-alt2"] if hasattr(cv2, "CascadeClassifier") and _haar_file().is_file() else []
    return names + ["hog"] * bool(find_spec("dlib")) + ["yunet", "yunet-half"] * bool(yunet)


def load(name: str, min_face: float, yunet: Path | None) -> Peer:
    """Set OpenCV to one thread before timing it."""
    if name == "haar-alt2":
        cascade, least = _OPENCV.CascadeClassifier(str(_haar_file())), (round(min_face),) * 2
        return lambda image: cascade.detectMultiScale(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), minSize=least)
    if name == "hog":
        import dlib

        detector, zoom = dlib.get_frontal_face_detector(), min(80 / min_face, 2)  # its window is 80 pixels
        return lambda image: detector(cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), None, fx=zoom, fy=zoom))
    return _yunet(yunet, 0.5 if name == "yunet-half" else 1)


def _haar_file() -> Path:
    return Path(_OPENCV.data.haarcascades if hasattr(cv2, "data") else "", "haarcascade_frontalface_alt2.xml")


def _yunet(weights: Path | None, zoom: float) -> Peer:
    try:
        network = cv2.FaceDetectorYN.create(str(weights), "", (320, 320), 0.5)
        network.detect(np.zeros((320, 320, 3), np.uint8))
    except cv2.error:
        raise InputError(f"{weights}: OpenCV cannot run this as YuNet") from None

    def detect(image: np.ndarray) -> object:
        if zoom != 1:
            image = cv2.resize(image, None, fx=zoom, fy=zoom)
        network.setInputSize(image.shape[1::-1])
        return network.detect(image)

    return detect


def _watch(name: str, video: str, min_face: str, yunet: str) -> None:
    cv2.setNumThreads(1)
    peer, reader = load(name, float(min_face), Path(yunet)), cv2.VideoCapture(video)
    if not reader.isOpened():
        sys.exit("OpenCV cannot read this video")
    while (image := reader.read()[1]) is not None:
        peer(image)


if __name__ == "__main__":
    _watch(*sys.argv[1:])

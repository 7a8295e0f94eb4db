"""Finding the cameras of this machine."""

import sys
from pathlib import Path
from typing import NamedTuple

import cv2

DEVICES = Path("/sys/class/video4linux")
MAX_PROBED = 8


class FoundCamera(NamedTuple):
    address: str
    name: str


def find_cameras(devices: Path = DEVICES) -> list[FoundCamera]:
    """Linux lists them. Elsewhere each must be opened in turn, which may take seconds."""
    return _listed(devices) if sys.platform == "linux" or devices != DEVICES else _probed()


def _listed(devices: Path) -> list[FoundCamera]:
    found = []
    for device in sorted(devices.glob("video[0-9]*"), key=lambda path: (len(path.name), path.name)):
        try:
            if (device / "index").read_text().strip() == "0":  # a camera's further nodes carry only metadata
                name = (device / "name").read_text(errors="replace").strip()
                found.append(FoundCamera(device.name.removeprefix("video"), name))
        except OSError:  # it has just been unplugged
            continue
    return found


def _probed() -> list[FoundCamera]:
    found = []
    for index in range(MAX_PROBED):
        camera = cv2.VideoCapture(index)
        present = camera.isOpened()
        camera.release()
        if not present:
            break
        found.append(FoundCamera(str(index), f"Camera {index}"))
    return found

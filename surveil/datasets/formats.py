"""Reading labels in whichever format they are."""

from pathlib import Path

from surveil.datasets.coco import read_coco
from surveil.datasets.labels import LabelledImage


def read_labels(path: Path) -> list[LabelledImage]:
    return read_coco(path)

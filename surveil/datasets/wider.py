"""WIDER FACE's text files, such as wider_face_train_bbx_gt.txt."""

from pathlib import Path

from surveil.datasets.blocks import read_blocks
from surveil.datasets.labels import Label, LabelledImage, checked_box
from surveil.datasets.pictures import above
from surveil.datasets.text import Line, whole

_FLAGS = ("blur", "expression", "illumination", "invalid", "occlusion", "atypical_pose")


def read_wider(path: Path, lines: list[Line]) -> list[LabelledImage]:
    splits = [name for name in ("train", "val", "test") if name in path.stem] or ["train", "val"]
    below = [f"WIDER_{name}/{inner}images" for name in splits for inner in ("", f"WIDER_{name}/")]
    roots = path.parent, above(path.parent), above(above(path.parent))
    return read_blocks(path, lines, [root / name for root in roots for name in (*below, "images", "")], _label)


def _label(values: list[float]) -> Label | None:
    if len(values) not in (4, 4 + len(_FLAGS)):
        raise ValueError(f"expected x, y, width and height, alone or with six flags; found {len(values)} numbers")
    flags = {name: whole(value, name) for name, value in zip(_FLAGS, values[4:], strict=False)}
    invalid = bool(flags.pop("invalid", 0))
    if min(values[2:4]) == 0 or (invalid and min(values[2:4]) < 0):  # the official files have some
        return None
    return Label(checked_box(values[:4]), invalid, flags)

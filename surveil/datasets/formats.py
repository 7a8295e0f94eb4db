"""Reading labels in whichever format they are."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from surveil.datasets import fddb, voc, yolo
from surveil.datasets.blocks import is_row
from surveil.datasets.coco import read_coco
from surveil.datasets.labels import LabelledImage, classes
from surveil.datasets.pictures import full
from surveil.datasets.text import bad_label, read_lines
from surveil.datasets.wider import read_wider
from surveil.errors import InputError
from surveil.images import SUFFIXES, find_files

log = logging.getLogger(__name__)

FORMATS = "COCO, Pascal VOC, YOLO, WIDER or FDDB"
_SPLIT = re.compile(r"(train|val|valid|validation|test)\d*", re.IGNORECASE)


def read_labels(path: Path | str) -> list[LabelledImage]:
    """From a label file, or a folder of them. Raises `InputError`, which names a bad label's file and line."""
    if not (path := Path(path)).exists():
        raise InputError(f"{path}: No such file or directory")
    images = _read_folder(path) if path.is_dir() else _read_file(path)
    if len(names := classes(images)) > 1:
        log.warning("%s has boxes of %d classes: %s", path, len(names), ", ".join(names[:10]))
    return images


def _read_file(path: Path) -> list[LabelledImage]:
    match path.suffix.lower():
        case ".xml":
            return voc.read_voc([path])
        case ".txt":
            return _read_text(path)
        case ".yaml" | ".yml":
            raise InputError(f"{path}: give the folder or the list of one split, such as images/val or val.txt")
        case ".json" | "":
            return read_coco(path)
    raise InputError(f"{path}: not {FORMATS} labels, which are .json, .xml or .txt files")


def _read_text(path: Path) -> list[LabelledImage]:
    if not (lines := read_lines(path)):
        raise InputError(f"{path}: the file is empty")
    if "ImageSets" in full(path).parts[-3:]:
        return voc.read_image_set(path, lines)
    if is_row(lines[0]):
        return yolo.read_files([path])
    if row := next(filter(is_row, lines), None):
        named = (
            Path(lines[0].text).suffix.lower() in SUFFIXES
        )  # FDDB's names have no suffix, and its radii have decimals
        is_fddb = "ellipse" in path.name.lower() or (
            len(row.text.split()) in fddb.FIELDS and (not named or "." in row.text)
        )
        return (fddb.read_fddb if is_fddb else read_wider)(path, lines)
    if Path(lines[0].text).suffix.lower() not in SUFFIXES:
        raise bad_label(path, lines[0].number, f"not {FORMATS} labels, nor a list of pictures")
    if len(lines) > 1 and Path(lines[1].text).suffix.lower() not in SUFFIXES:
        return read_wider(path, lines)
    return yolo.read_list(path, lines)


def _read_folder(folder: Path) -> list[LabelledImage]:
    found = find_files(folder, frozenset({".json", ".txt", ".xml"}))
    if files := [path for path in found if path.suffix.lower() == ".xml"]:
        return voc.read_voc(_of_one_split(folder, files))
    if files := [path for path in found if path.name.endswith("ellipseList.txt")]:
        return [image for path in files for image in _read_text(path)]
    whole_sets = [path for path in found if path.name.endswith("_bbx_gt.txt")]
    if not whole_sets and (files := yolo.label_files(folder)):
        if len(files) > 1 or all(map(is_row, read_lines(files[0])[:1])):
            return yolo.read_folder(folder, _of_one_split(folder, files))
        whole_sets = files
    whole_sets = [path for path in found if path.suffix.lower() == ".json"] + whole_sets
    if len(whole_sets) > 1:
        raise InputError(f"{folder}: holds several label files; give one, such as {whole_sets[0]}")
    if not whole_sets:
        raise InputError(f"{folder}: the folder holds no {FORMATS} labels")
    return _read_file(whole_sets[0])


def _of_one_split(folder: Path, files: Sequence[Path]) -> Sequence[Path]:
    """Reading every split at once would train on the test set."""
    below = len(full(folder).parts)
    splits = sorted({part for path in files for part in full(path).parts[below:-1] if _SPLIT.fullmatch(part)})
    if len(splits) > 1:
        raise InputError(f"{folder}: holds the splits {', '.join(splits)}; give the folder of one")
    return files

"""Pascal VOC: an XML file for each picture."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from surveil.datasets.labels import CLASS, Label, LabelledImage, checked_box
from surveil.datasets.pictures import PictureFinder, above, as_path, full
from surveil.datasets.text import Line, at, bad_label, numbers, read_bytes

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_PICTURE_FOLDERS = ("JPEGImages", "images", "Images", "img", "imgs")
_FLAGS = {"": False, "0": False, "false": False, "unspecified": False, "1": True, "true": True}


def read_voc(paths: Iterable[Path]) -> list[LabelledImage]:
    finder = PictureFinder()
    return [_read_one(path, finder) for path in paths]


def read_image_set(path: Path, lines: list[Line]) -> list[LabelledImage]:
    """The pictures that a list such as ImageSets/Main/val.txt names."""
    folder, files = above(above(path.parent)) / "Annotations", []
    for number, text in lines:
        name, _, flag = text.rpartition(" ")
        files.append(folder / f"{name.strip() if name and flag in ('-1', '0', '1') else text}.xml")
        if not files[-1].is_file():
            raise bad_label(path, number, f"there is no {files[-1]}")
    return read_voc(files)


def _read_one(path: Path, finder: PictureFinder) -> LabelledImage:
    root, lines = _parse(path)
    if root.tag != "annotation":
        raise bad_label(path, lines[root], f"not Pascal VOC, which begins with <annotation> and not <{root.tag}>")
    labels = []
    for element in root.findall("object"):
        with at(path, lines[element]):
            corners = [_child(_child(element, "bndbox"), name) for name in _CORNERS]
        values = []
        for corner in corners:
            with at(path, lines[corner]):
                values += numbers([corner.text or ""])
        with at(path, lines[corners[0]]):
            box = _box(*values)
        with at(path, lines[element]):
            labels.append(Label(box, _flag(element, "difficult"), _attributes(element)))
    with at(path, lines[next(root.iter("filename"), root)]):
        return LabelledImage.of(_picture(path, _text(root, "filename"), finder), labels)


def _box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    """VOC counts pixels from 1, and includes the last."""
    if right < left or bottom < top:
        raise ValueError(f"xmax, ymax ({right:g}, {bottom:g}) come before xmin, ymin ({left:g}, {top:g})")
    if 0 < max(right, bottom) <= 1:
        raise ValueError("the corners should be pixels, not shares of the picture")
    return checked_box([left - 1, top - 1, right - left + 1, bottom - top + 1])


def _attributes(element: Element) -> dict[str, Any]:
    known: dict[str, Any] = {name: text for name in ("pose",) if (text := _text(element, name))}
    known |= {name: int(_flag(element, name)) for name in ("truncated", "occluded") if _text(element, name)}
    known |= {_text(one, "name"): _text(one, "value") for one in element.findall("attributes/attribute")}
    return known | ({CLASS: name} if (name := _text(element, "name")) else {})


def _picture(path: Path, written: str, finder: PictureFinder) -> Path:
    """The file's own name comes first: <filename> is left stale when a set is renamed."""
    here, root = path.parent, above(path.parent)
    folders = [here, *(root / name for name in _PICTURE_FOLDERS), *(here / name for name in _PICTURE_FOLDERS)]
    folders += [above(root) / name / full(here).name for name in _PICTURE_FOLDERS] + [root]
    try:
        return finder.find(Path(path.stem), folders)
    except ValueError:
        if not written:
            raise
        name = as_path(written)
        return finder.find(Path(name.name) if name.is_absolute() or ":" in written else name, folders)


def _child(element: Element, name: str) -> Element:
    if (child := element.find(name)) is None:
        raise ValueError(f"<{element.tag}> lacks <{name}>")
    return child


def _text(element: Element, name: str) -> str:
    return element.findtext(name, "").strip()


def _flag(element: Element, name: str) -> bool:
    if (text := _text(element, name).lower()) not in _FLAGS:
        raise ValueError(f"<{name}> is {text[:40]!r}, and should be 0 or 1")
    return _FLAGS[text]


def _parse(path: Path) -> tuple[Element, dict[Element, int]]:
    """The tree, and the line of each element, which ElementTree's own parser forgets."""
    parser, builder, lines = expat.ParserCreate(), TreeBuilder(), {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag, attributes)] = parser.CurrentLineNumber

    def refuse(*_: Any) -> None:
        raise ValueError("a label may not declare entities")

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    data = read_bytes(path)
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise bad_label(path, error.lineno, f"not XML ({expat.ErrorString(error.code)})") from None
    except (ValueError, LookupError) as error:
        raise bad_label(path, parser.CurrentLineNumber, error) from None
    return builder.close(), lines

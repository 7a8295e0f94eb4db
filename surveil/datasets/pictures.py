"""Finding the picture that a label names."""

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from surveil.images import SUFFIXES


def as_path(name: str) -> Path:
    """A path as written on any system."""
    return Path(PureWindowsPath(name).as_posix())


def above(path: Path) -> Path:
    """The folder that holds `path`, also when that is `.` or ends in `..`."""
    return Path(os.path.normpath(path / os.pardir))


def full(path: Path) -> Path:
    """With the names of all the folders above it, and links left as they are."""
    return Path(os.path.normpath(path.absolute()))


class PictureFinder:
    """Lists each folder once, so that a large set costs no more than its size."""

    def __init__(self) -> None:
        self._stems: dict[Path, dict[str, list[Path]]] = {}

    def find(self, name: Path, folders: Iterable[Path]) -> Path:
        """The picture in the first folder that has it; `name` may lack its suffix. Raises ValueError."""
        folders = list(dict.fromkeys(folders))
        for folder in folders:
            path = folder / name
            if name.suffix.lower() in SUFFIXES and path.is_file():
                return path
            if found := self._listing(path.parent).get(path.name):
                if len(found) > 1:
                    raise ValueError(f"both {found[0]} and {found[1].name} could be the picture; remove one")
                return found[0]
        looked = ", ".join(str(folder) for folder in folders if folder.is_dir())
        raise ValueError(f"the picture {str(name)[:200]} is not in {looked or folders[0]}")

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._stems:
            self._stems[folder] = {}
            for path in sorted(folder.iterdir()) if folder.is_dir() else ():
                if path.suffix.lower() in SUFFIXES:
                    self._stems[folder].setdefault(path.stem, []).append(path)
        return self._stems[folder]

"""The ways in which a user names a source, a log or a settings file."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QMimeData, QObject, pyqtSignal
from PyQt6.QtWidgets import QFileDialog, QWidget

from surveil.credentials import PASSWORD
from surveil.gui.stream_dialog import StreamDialog
from surveil.images import SUFFIXES
from surveil.monitor.sources import SCHEMES, VIDEO_SUFFIXES

LOGS, SETTINGS = (".db", ".sqlite"), (".yaml", ".yml")


def name_filter(kind: str, suffixes: Sequence[str]) -> str:
    return f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"


def dropped(data: QMimeData | None) -> list[str]:
    urls = data.urls() if data else []
    return [url.toLocalFile() or url.toString() for url in urls if url.isLocalFile() or url.scheme() in SCHEMES]


class Opener(QObject):
    sources = pyqtSignal(list)
    log = pyqtSignal(Path)
    settings = pyqtSignal(Path)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window

    def ask_for_files(self) -> None:
        kinds = name_filter("Videos and pictures", sorted(VIDEO_SUFFIXES | SUFFIXES))
        if names := QFileDialog.getOpenFileNames(self._window, "Open video", "", kinds)[0]:
            self.sources.emit(names)

    def ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open folder of frames"):
            self.sources.emit([name])

    def ask_for_stream(self, address: str = "") -> None:
        dialog = StreamDialog(self._window, address)
        dialog.chosen.connect(lambda address: self.sources.emit([address]))
        dialog.open()

    def ask_for_log(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open log", "", name_filter("Logs", LOGS))[0]:
            self.log.emit(Path(name))

    def ask_for_settings(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open settings", "", name_filter("Settings", SETTINGS))[0]:
            self.settings.emit(Path(name))

    def reopen(self, address: str) -> None:
        """A remembered source."""
        if PASSWORD in address:
            self.ask_for_stream(address)
        else:
            self.sources.emit([address])

    def take(self, names: Sequence[str]) -> None:
        """Whatever was dropped on the window."""
        sources = []
        for name in names:
            suffix = "" if "://" in name else Path(name).suffix.lower()
            if suffix in LOGS + SETTINGS:
                (self.log if suffix in LOGS else self.settings).emit(Path(name))
            else:
                sources.append(name)
        if sources:
            self.sources.emit(sources)

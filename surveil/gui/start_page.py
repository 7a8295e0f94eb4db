"""The page that offers something to watch."""

from collections.abc import Iterable
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from surveil.credentials import redact
from surveil.gui.background import Background
from surveil.gui.text import label, tooltip
from surveil.monitor.cameras import FoundCamera, find_cameras


def describe(address: str) -> str:
    if address.isdecimal():
        return f"Camera {address}"
    return redact(address) if "://" in address or address.startswith("${") else Path(address).name


class StartPage(QWidget):
    chosen = pyqtSignal(str)

    def __init__(self, background: Background) -> None:
        super().__init__()
        self._background = background
        self.cameras, self.recent = QListWidget(), QListWidget()
        self.buttons = {
            "file": QPushButton("Open video…"),
            "folder": QPushButton("Open folder of frames…"),
            "stream": QPushButton("Open stream…"),
            "log": QPushButton("Review a log…"),
        }
        self.adding = QCheckBox("Show it beside the sources that are open")
        self.note = label(quiet=True, wrap=True)
        for offers in self.cameras, self.recent:
            offers.setCursor(Qt.CursorShape.PointingHandCursor)
            offers.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            offers.setTextElideMode(Qt.TextElideMode.ElideMiddle)
            offers.setSpacing(3)
            offers.setFixedHeight(10 * (self.fontMetrics().height() + 8) + 6)
            offers.itemClicked.connect(self._choose)
            offers.itemActivated.connect(self._choose)
        self._arrange()

    def offer(self, recent: Iterable[str], watching: bool) -> None:
        self.adding.setVisible(watching)
        self._fill(self.recent, [(address, describe(address)) for address in recent], "Nothing yet")
        self._fill(self.cameras, [], "Looking…")
        self._background.run(find_cameras, self._offer_cameras)

    def _offer_cameras(self, cameras: list[FoundCamera]) -> None:
        self._fill(self.cameras, [(address, f"{address}: {name}") for address, name in cameras], "No camera found")

    def _fill(self, offers: QListWidget, rows: list[tuple[str, str]], otherwise: str) -> None:
        offers.clear()
        for address, text in rows:
            item = QListWidgetItem(text, offers)
            item.setData(Qt.ItemDataRole.UserRole, address)
            item.setToolTip(tooltip(redact(address)))
        if not rows:
            QListWidgetItem(otherwise, offers).setFlags(Qt.ItemFlag.NoItemFlags)

    def _choose(self, item: QListWidgetItem) -> None:
        # A click may also activate; by then this page has gone, or a dialog is over it.
        if (address := item.data(Qt.ItemDataRole.UserRole)) and self.isVisible() and item.isSelected():
            item.setSelected(False)
            self.chosen.emit(address)

    def _arrange(self) -> None:
        buttons, lists = QHBoxLayout(), QGridLayout()
        for button in self.buttons.values():
            button.setMinimumHeight(44)
            buttons.addWidget(button)
        for place, (name, offers) in enumerate((("Cameras", self.cameras), ("Recent", self.recent))):
            offers.setAccessibleName(name)
            lists.addWidget(label(name, bold=True), 0, place)
            lists.addWidget(offers, 1, place)
        column = QVBoxLayout(content := QWidget())
        content.setMaximumWidth(820)
        column.setSpacing(12)
        column.addStretch(2)
        column.addWidget(label("Choose a source", 2.0, bold=True))
        column.addWidget(label("Or drop videos, folders, a log or a settings file on this window.", quiet=True))
        column.addLayout(buttons)
        column.addWidget(self.adding)
        column.addLayout(lists)
        column.addWidget(self.note)
        column.addStretch(3)
        row = QHBoxLayout(self)
        row.addStretch(1)
        row.addWidget(content, 20)
        row.addStretch(1)

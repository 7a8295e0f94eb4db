"""Warnings and errors, above the page, until they are closed."""

import logging
from collections import deque

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from surveil.gui.text import label

KEPT = 3
_SHOWN_ON_THE_PICTURE = "surveil.monitor.capture", "surveil.log.summary"


class Messages(logging.Handler):
    """Collects what any thread logs. `compiling` turns true when the detector says that it is."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings: deque[str] = deque(maxlen=KEPT)
        self.compiling = False

    def emit(self, record: logging.LogRecord) -> None:
        self.compiling |= record.name == "surveil.jit"
        if record.levelno >= logging.WARNING and not record.name.startswith((*_SHOWN_ON_THE_PICTURE, "surveil.gui")):
            self.warnings.append(record.getMessage())


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.text, button = label(wrap=True), QPushButton("Close")
        self._lines: deque[str] = deque(maxlen=KEPT)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(100)
        button.clicked.connect(self.clear)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 4, 6, 4)
        row.addWidget(self.text, 1)
        row.addWidget(button)
        self.setStyleSheet("Banner { background: #ffe2a8; } QLabel { color: #2b1d00; }")
        self.hide()

    def say(self, line: str) -> None:
        if line not in self._lines:
            self._lines.append(line)
            self.text.setText("\n".join(self._lines))
        self.show()

    def clear(self) -> None:
        self._lines.clear()
        self.text.clear()
        self.hide()

"""Asking for a stream's address. Its password is never on the screen."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from surveil.credentials import PASSWORD, join_password, split_password
from surveil.errors import SurveilError
from surveil.gui.text import label
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import SCHEMES, open_source


class StreamDialog(QDialog):
    chosen = pyqtSignal(str)

    def __init__(self, parent: QWidget, address: str = "") -> None:
        super().__init__(parent)
        self.address, self.password, self.problem = QLineEdit(address), QLineEdit(), label(wrap=True, bold=True)
        self._length = len(address)
        self.address.setPlaceholderText("rtsp://admin@192.168.1.20/stream1")
        self.address.textEdited.connect(self._watch_for_paste)
        self.address.editingFinished.connect(self._move_password)
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.problem.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self._check)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("&Address", self.address)
        form.addRow("&Password", self.password)
        form.addRow("", label("Put the user name in the address. The password is not remembered.", quiet=True))
        form.addRow("", self.problem)
        form.addRow(buttons)
        self.setWindowTitle("Open stream")
        self.setMinimumWidth(560)
        self.finished.connect(self.deleteLater)
        (self.password if address else self.address).setFocus()

    def _watch_for_paste(self, text: str) -> None:
        if len(text) > self._length + 1 or self._length > len(text) + 1:
            self._move_password()
        self._length = len(self.address.text())

    def _move_password(self) -> None:
        address, password = split_password(self.address.text().strip())
        if password:
            self.address.setText(address)
            self.password.setText(password)

    def _check(self) -> None:
        self._move_password()
        address, password = self.address.text().strip(), self.password.text()
        try:
            if "://" not in address and not address.startswith("${"):
                raise SurveilError(f"The address starts with one of {', '.join(f'{name}://' for name in SCHEMES)}")
            if PASSWORD in address and not password:
                raise SurveilError("This stream needs its password.")
            open_source(address := join_password(address, password), CaptureSettings())
        except SurveilError as error:
            self.problem.setText(str(error))
            return
        self.accept()
        self.chosen.emit(address)

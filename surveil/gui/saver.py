"""Saving the settings that were changed in the window, and asking before they are lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

from surveil.config import Config
from surveil.gui.background import Background
from surveil.gui.opening import SETTINGS, name_filter
from surveil.viewing.saving import save_settings

Button = QMessageBox.StandardButton


class Saver(QObject):
    """path: the settings file. current: gives the settings in use. `said` is news, and `warned` needs reading.

    scratch: the sources will not outlast the window, so they are not saved, and nothing is asked.
    """

    said = pyqtSignal(str)
    warned = pyqtSignal(str)

    def __init__(self, window: QWidget, background: Background, current: Callable[[], Config]) -> None:
        super().__init__(window)
        self.path: Path | None = None
        self.scratch = False
        self._window, self._background, self._current = window, background, current

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.path:
            self.save_to(self.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        suggested, kinds = str(self.path or "surveil.yaml"), name_filter("Settings", SETTINGS)
        if name := QFileDialog.getSaveFileName(self._window, "Save settings", suggested, kinds)[0]:
            self.save_to(Path(name), then)

    def save_to(self, path: Path, then: Callable[[], object] | None = None) -> None:
        config = self._current()

        def done(variables: list[str]) -> None:
            self.path = path
            self._window.setWindowModified(self._current() != config)
            self.said.emit(f"Saved. To run them without the window: surveil run --headless --config {path.name}")
            if variables:
                self.warned.emit(f"Passwords are not saved. Before using {path.name}, set {' and '.join(variables)}.")
            if then:
                then()

        lasting = config.model_copy(update={"sources": ()}) if self.scratch else config
        self._background.run(partial(save_settings, path, lasting, self.path), done)

    def before(self, losing: Callable[[], object]) -> None:
        """Do something that drops the unsaved changes, once the user has saved them or let them go."""
        self._current()
        if self.scratch or not self._window.isWindowModified():
            losing()
            return
        question = "The zones, lines, masks or detector settings have changed. Save them?"
        answer = QMessageBox.question(self._window, "surveil", question, Button.Save | Button.Discard | Button.Cancel)
        if answer == Button.Save:
            self.save(losing)
        elif answer == Button.Discard:
            losing()

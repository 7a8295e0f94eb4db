"""The window's look: its size, panels, overlays and colours, which are remembered from run to run."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QSize
from PyQt6.QtGui import QGuiApplication

from surveil.gui.menus import OVERLAYS
from surveil.gui.theme import THEMES, apply_theme

if TYPE_CHECKING:
    from surveil.gui.window import Window

SIZE = QSize(1440, 860)


class Look(QObject):
    """It keeps the menus' ticks in step."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._memory, watch = window, window.memory, window.watch
        self._splitters = {"columns": watch, "rows": watch.rows, "review": window.review.splitter}
        self._panels = {"side": watch.side, "bottom": watch.bottom}
        if hints := QGuiApplication.styleHints():
            hints.colorSchemeChanged.connect(self._follow_system)

    def set_overlay(self, name: str, on: bool) -> None:
        window = self._window
        setattr(window.overlays, name, on)
        window.menus[name].setChecked(on)
        for cards in window.review.list, window.watch.people.list:
            cards.redraw()

    def set_theme(self, theme: str) -> None:
        self._window.menus[theme].setChecked(True)
        self._memory.put("theme", theme)
        apply_theme(theme)

    def reset(self) -> None:
        """Every panel, at its first size."""
        for name, panel in self._panels.items():
            panel.show()
            self._window.menus[name].setChecked(True)
        self._window.watch.reset_layout()
        self._window.review.reset_layout()

    def recall(self) -> None:
        window, memory = self._window, self._memory
        if not window.restoreGeometry(memory.get_bytes("geometry")) and (screen := window.screen()):
            window.resize(screen.availableSize().boundedTo(SIZE))
        for name, splitter in self._splitters.items():
            splitter.restoreState(memory.get_bytes(f"splitter/{name}"))
        for name, panel in self._panels.items():
            panel.setVisible(shown := memory.get(f"shown/{name}", True))
            panel.setCurrentIndex(memory.get(f"tab/{name}", 0))
            window.menus[name].setChecked(shown)
        for name in OVERLAYS:
            self.set_overlay(name, memory.get(f"overlay/{name}", getattr(window.overlays, name)))
        self.set_theme(theme if (theme := memory.get("theme", "")) in THEMES else "system")

    def memorise(self) -> None:
        window, memory = self._window, self._memory
        memory.put_bytes("geometry", window.saveGeometry())
        for name, splitter in self._splitters.items():
            memory.put_bytes(f"splitter/{name}", splitter.saveState())
        for name, panel in self._panels.items():
            memory.put(f"shown/{name}", not panel.isHidden())
            memory.put(f"tab/{name}", panel.currentIndex())
        for name in OVERLAYS:
            memory.put(f"overlay/{name}", getattr(window.overlays, name))
        memory.flush()

    def _follow_system(self) -> None:
        if self._window.menus["system"].isChecked():
            apply_theme("system")

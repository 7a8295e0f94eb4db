"""Every command of the window: its name, its keys, and its place in the menus and the tool bar."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from math import inf
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMenu, QMessageBox, QSizePolicy, QToolBar, QWidget

from surveil.gui.start_page import describe
from surveil.gui.text import menu_text
from surveil.gui.theme import THEMES

if TYPE_CHECKING:
    from surveil.gui.window import Window

OVERLAYS = {
    "boxes": ("&Boxes", ""),
    "labels": ("&Labels", ""),
    "trails": ("&Trails", "T"),
    "shapes": ("&Zones and lines", ""),
    "blur": ("Bl&ur faces", "B"),
}
TOOLS = {
    "line": ("Draw &line", "L"),
    "zone": ("Draw &zone", "Z"),
    "mask": ("Draw &mask", "M"),
    "edit": ("&Edit shapes", "E"),
}
ABOUT = "surveil {} finds, follows and counts faces. It never identifies anyone."


class Menus(dict[str, QAction]):
    """The actions by name."""

    def __init__(self, window: "Window") -> None:
        super().__init__()
        self._window = window
        self._playback: list[QAction] = []
        for title, fill in {
            "&File": self._file,
            "&Edit": self._edit,
            "&View": self._view,
            "&Play": self._play,
            "&Help": self._help,
        }.items():
            self._menu = QMenu(title, window)
            if bar := window.menuBar():
                bar.addMenu(self._menu)
            fill()
        self._fill_tool_bar()

    def refresh(self) -> None:
        """Offer only what can be done."""
        window = self._window
        watching = window.page is window.watch and window.watch.tile is not None
        for name in (*TOOLS, "rename", "next source", "enlarge"):
            self[name].setEnabled(watching)
        for name in "watch", "close", "again", "save", "save as":
            self[name].setEnabled(window.viewing is not None)
        self["export"].setEnabled(window.page is window.review and window.review.path is not None)
        self["finish"].setEnabled(watching and window.tool in ("zone", "mask"))
        self["cancel"].setEnabled(bool(window.tool) or window.isFullScreen())
        self["delete"].setEnabled(window.page is window.review or (watching and window.tool == "edit"))
        for action in self._playback:
            action.setEnabled(window.page is not window.start and window.transport.player is not None)

    def _add(self, name: str, text: str, keys: str, command: Callable[..., object], checkable: bool = False) -> QAction:
        """The command of a `checkable` action is given its state."""
        action = self[name] = QAction(text, self._window)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setCheckable(checkable)
        action.setToolTip(action.iconText() + (f" ({keys.split()[0]})" if keys else ""))
        action.triggered.connect(command if checkable else lambda: command())
        self._menu.addAction(action)
        return action

    def _file(self) -> None:
        window, opener = self._window, self._window.opener
        self._add("file", "&Open video…", "Ctrl+O", opener.ask_for_files)
        self._add("folder", "Open &folder of frames…", "Ctrl+Shift+O", opener.ask_for_folder)
        self._add("stream", "Open s&tream…", "Ctrl+U", opener.ask_for_stream)
        self.recent = QMenu("Open &recent", window)
        self.recent.aboutToShow.connect(self._fill_recent)
        self._menu.addMenu(self.recent)
        self._add("again", "Start &again", "F5", window.start_again)
        self._add("close", "&Close sources", "Ctrl+W", window.close_sources)
        self._menu.addSeparator()
        self._add("log", "Open &log…", "Ctrl+L", opener.ask_for_log)
        self._add("export", "&Export visits…", "Ctrl+E", window.review.export)
        self._menu.addSeparator()
        self._add("settings", "Open setti&ngs…", "", opener.ask_for_settings)
        self._add("save", "&Save settings", "Ctrl+S", window.saver.save)
        self._add("save as", "Sa&ve settings as…", "Ctrl+Shift+S", window.saver.save_as)
        self._menu.addSeparator()
        self._add("quit", "&Quit", "Ctrl+Q", window.close)

    def _fill_recent(self) -> None:
        window = self._window
        self.recent.clear()
        for address in window.memory.recent:
            self.recent.addAction(menu_text(describe(address)), partial(window.opener.reopen, address))
        self.recent.addSeparator()
        self.recent.addAction("Clear this list", lambda: window.memory.put("recent", []))

    def _edit(self) -> None:
        window = self._window
        undo, redo = window.undo.createUndoAction(window, "&Undo"), window.undo.createRedoAction(window, "&Redo")
        for name, action, keys in ("undo", undo, ["Ctrl+Z"]), ("redo", redo, ["Ctrl+Shift+Z", "Ctrl+Y"]):
            assert action
            self[name] = action
            action.setShortcuts([QKeySequence(key) for key in keys])
            self._menu.addAction(action)
        self._menu.addSeparator()
        for tool, (text, key) in TOOLS.items():
            self._add(tool, text, key, lambda on, tool=tool: window.set_tool(tool if on else ""), checkable=True)
        self._add("finish", "&Finish outline", "Return Enter", window.watch.finish_outlines)
        self._add("cancel", "&Stop drawing", "Esc", window.cancel)
        self._menu.addSeparator()
        self._add("rename", "Re&name shape…", "F2", window.watch.rename_shape)
        self._add("delete", "&Delete shape, or dismiss visit", "Del", window.delete)

    def _view(self) -> None:
        window, watch = self._window, self._window.watch
        pages = QActionGroup(window)
        for number, (name, page) in enumerate(window.pages.items(), 1):
            text = f"&{name.capitalize()}"
            pages.addAction(self._add(name, text, f"Ctrl+{number}", lambda _, p=page: window.turn_to(p), True))
        self._menu.addSeparator()
        for name, (text, key) in OVERLAYS.items():
            self._add(name, text, key, partial(window.look.set_overlay, name), checkable=True)
        self._menu.addSeparator()
        self._add("next source", "&Next source", "Ctrl+Tab", watch.choose_next)
        self._add("enlarge", "&One source, or all", "G", watch.enlarge)
        self._add("side", "&People and settings", "F9", watch.side.setVisible, checkable=True)
        self._add("bottom", "&Counts and timing", "F8", watch.bottom.setVisible, checkable=True)
        self._add("full screen", "&Full screen", "F11", window.toggle_full_screen)
        self._add("reset", "R&eset layout", "", window.look.reset)
        self._menu.addSeparator()
        themes = QActionGroup(window)
        for theme in THEMES:
            text = f"{theme.capitalize()} colours"
            themes.addAction(self._add(theme, text, "", lambda _, t=theme: window.look.set_theme(t), checkable=True))

    def _play(self) -> None:
        window = self._window
        commands: dict[str, tuple[str, Callable[[], object]]] = {
            "&Play or pause": ("Space", lambda: window.transport.toggle()),
            "&Back one frame": ("Left ,", lambda: window.transport.step(-1)),
            "&Forward one frame": ("Right .", lambda: window.transport.step(1)),
            "Back 5 seconds": ("Shift+Left", lambda: window.transport.jump(-5)),
            "Forward 5 seconds": ("Shift+Right", lambda: window.transport.jump(5)),
            "To the s&tart": ("Home", lambda: window.transport.jump(-inf)),
            "To the &end": ("End", lambda: window.transport.jump(inf)),
            "Pre&vious visit": ("P", lambda: window.transport.skip(False)),
            "&Next visit": ("N", lambda: window.transport.skip(True)),
            "&Slower": ("[ -", lambda: window.transport.change_speed(-1)),
            "F&aster": ("] +", lambda: window.transport.change_speed(1)),
        }
        self._playback = [self._add(text, text, keys, command) for text, (keys, command) in commands.items()]

    def _help(self) -> None:
        self._add(
            "about", "&About", "F1", lambda: QMessageBox.about(self._window, "About", ABOUT.format(version("surveil")))
        )

    def _fill_tool_bar(self) -> None:
        bar, gap = QToolBar("Pages and tools"), QWidget()
        bar.setObjectName("tools")
        bar.setMovable(False)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addActions([self[name] for name in self._window.pages])
        bar.addWidget(gap)
        bar.addActions([self[name] for name in TOOLS])
        bar.addSeparator()
        bar.addAction(self["blur"])
        for name in self._window.pages:
            if button := bar.widgetForAction(self[name]):
                button.setMinimumWidth(90)
        self._window.addToolBar(bar)
        self._window.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

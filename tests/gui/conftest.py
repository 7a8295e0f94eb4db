import json
from contextlib import ExitStack

import pytest

from surveil.config import Config
from surveil.log.report import Report
from tests.scenes import SquareDetector

try:
    from PyQt6.QtCore import QPoint, Qt
    from PyQt6.QtGui import QKeySequence
    from PyQt6.QtTest import QTest

    from surveil.gui.application import make_application
    from surveil.gui.memory import Memory
    from surveil.gui.window import Window
except ImportError:  # Qt's libraries are missing
    collect_ignore_glob = ["*"]


class User:
    """Works a window with the keys and the mouse."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.watch, self.review = qtbot, window, window.watch, window.review

    view = property(lambda self: self.watch.tile.view)
    feed = property(lambda self: self.watch.tile.feed)
    player = property(lambda self: self.feed.player)
    frame = property(lambda self: self.view.moment.frame and self.view.moment.frame.index)
    status = property(lambda self: (self.view if self.watch.tile else self.watch.placeholder).status or ("", ""))

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def press(self, *keys):
        for key in keys:
            self.window.activateWindow()
            self.wait(self.window.isActiveWindow)
            self.window.menus.refresh()
            QTest.keySequence(self.window, QKeySequence(key))

    def open(self, *sources):
        """Open recordings, let them be analysed, and stand at the first frame."""
        self.window.open_sources([str(source) for source in sources])
        self.wait(lambda: self.watch.tile and all(t.feed.history.state == "ended" for t in self.watch.tiles))
        self.go_to(0)
        return self

    def go_to(self, time):
        self.player.pause()
        self.player.seek(time)
        self.wait(lambda: self.frame == self.player.reel.locate(time) and self.view.moment.counts)

    def changing(self, change):
        """Make a change, and wait until the recording has been analysed again."""
        before = self.feed.history
        change()
        self.wait(lambda: self.feed.history is not before and self.feed.history.state == "ended")

    def point(self, x, y):
        area = self.view.area
        return QPoint(round(area.left() + x * area.width()), round(area.top() + y * area.height()))

    def click(self, x, y):
        QTest.mouseClick(self.view, Qt.MouseButton.LeftButton, pos=self.point(x, y))

    def drag(self, start, stop):
        QTest.mousePress(self.view, Qt.MouseButton.LeftButton, pos=self.point(*start))
        QTest.mouseMove(self.view, self.point(*stop))
        QTest.mouseRelease(self.view, Qt.MouseButton.LeftButton, pos=self.point(*stop))

    def click_row(self, view, row):
        centre = view.visualRect(view.model().index(row, 0)).center()
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=centre)

    def quit(self):
        self.window.leave()
        return self.window.finish()

    def logged(self):
        """Quit, and give the log's visits and crossings."""
        self.quit()
        with Report(self.window.config.log.db) as report:
            return json.loads(json.dumps([list(report.visits()), list(report.crossings())]))


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Opens a window on the real pipeline; its detector finds the tests' squares unless `load` is given."""
    monkeypatch.chdir(tmp_path)
    make_application()
    with ExitStack() as stack:

        def launch(load=lambda _config: SquareDetector(), config=None, **settings):
            window = Window(config or Config.parse(settings), Memory(tmp_path / "window.ini"), load=load)
            user = User(qtbot, window)
            stack.callback(window.deleteLater)
            stack.callback(user.quit)
            window.resize(1280, 720)
            window.show()
            return user

        yield launch

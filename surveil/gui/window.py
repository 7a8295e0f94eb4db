"""The window. The session runs on a thread of its own, and a timer shows the latest that it has produced."""

import sys
import threading
from collections import deque
from collections.abc import Mapping
from math import ceil, sqrt

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PyQt6.QtWidgets import QApplication, QGridLayout, QMainWindow, QSplitter, QWidget

from surveil.gui.timing_plot import HISTORY, TimingPlot
from surveil.gui.video_view import VideoView
from surveil.results import Result
from surveil.session import Session


class Window(QMainWindow):
    """It stays open when the sources end, and closes when the session is stopped. `error` is what broke the run."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.error: BaseException | None = None
        self.views = {name: VideoView(layout) for name, layout in session.sources.items()}
        self.plot = TimingPlot()
        self._latest: dict[str, Result] = {}
        self._timings: deque[Mapping[str, float]] = deque(maxlen=HISTORY)
        self._arrange()
        QShortcut(QKeySequence("Ctrl+Q"), self).activated.connect(self.close)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._refresh)  # it also lets Python see signals
        self._timer.start(15)
        self.worker = threading.Thread(target=self._run, name="pipeline")
        self.worker.start()

    def fail(self, error: BaseException) -> None:
        self.error = self.error or error
        self.session.stop()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self._timer.stop()
        self.session.stop()

    def _arrange(self) -> None:
        grid, columns = QGridLayout(videos := QWidget()), ceil(sqrt(len(self.views)))
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        for number, view in enumerate(self.views.values()):
            grid.addWidget(view, *divmod(number, columns))
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(videos)
        splitter.addWidget(self.plot)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([530, 160])
        self.setCentralWidget(splitter)
        self.setWindowTitle("surveil")
        self.resize(940, 690)

    def _run(self) -> None:
        try:
            for result in self.session.results():
                self._latest[result.source] = result
                if result.frame:
                    self._timings.append(result.seconds)
        except Exception as error:
            self.fail(error)

    def _refresh(self) -> None:
        if self.session.stopping:
            self.close()
            return
        for name, view in self.views.items():
            if (result := self._latest.get(name)) is not view.result and result:
                view.show_result(result)
        if len(self._timings) >= 5 or (self._timings and not self.worker.is_alive()):
            self.plot.extend([self._timings.popleft() for _ in range(len(self._timings))])


def show(session: Session) -> None:
    """Show the session until the window is closed, then finish it. Raises whatever broke it."""
    application = QApplication.instance() or QApplication(["surveil"])
    window = Window(session)
    # Without a hook of our own, PyQt aborts the process on an exception in a slot, and the log is not closed.
    before, sys.excepthook = sys.excepthook, lambda _kind, error, _trace: window.fail(error)
    try:
        window.show()
        application.exec()
    finally:
        sys.excepthook = before
        session.stop()
        window.worker.join()
    if window.error:
        raise window.error

"""Work that must not keep the interface thread waiting."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal

T = TypeVar("T")


class Background(QObject):
    """Jobs run in order on one thread, and their outcomes arrive on the interface thread."""

    failed = pyqtSignal(BaseException)
    _finished = pyqtSignal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending = 0
        self._pool: ThreadPoolExecutor | None = ThreadPoolExecutor(1, "window")
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    def run(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        """An error goes to `failed`, or without one to the signal of that name."""
        if self._pool:
            self.pending += 1
            self._pool.submit(work).add_done_callback(lambda future: self._finished.emit(future, done, failed))

    def finish(self) -> None:
        """Wait for the jobs, and deliver nothing more."""
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown()

    def _deliver(self, future: Future, done: Any, failed: Any) -> None:
        self.pending -= 1
        if not self._pool:
            return
        if error := future.exception():
            (failed or self.failed.emit)(error)
        elif done:
            done(future.result())

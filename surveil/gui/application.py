"""Running the window as a program."""

import gc
import logging
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from time import thread_time
from types import TracebackType

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication

from surveil.config import Config
from surveil.errors import SurveilError
from surveil.gui.allocation import return_pictures
from surveil.gui.memory import Memory
from surveil.gui.text import cause
from surveil.gui.window import Window
from surveil.session import Sink

log = logging.getLogger(__name__)

SLOW_COLLECTION = 0.02  # seconds


def show(
    config: Config,
    addresses: Sequence[str],
    sinks: Sequence[Sink],
    stopping: Callable[[Callable[[], None]], AbstractContextManager[None]],
    settings_file: Path | None = None,
    scratch: bool = False,
) -> bool:
    """Run the window until it is closed. True if no source had failed.

    stopping: given what closes the window, it gives the context in which the window runs. scratch: see `Saver`.
    """
    application = make_application()
    window = Window(config, Memory(), sinks)
    window.saver.path, window.saver.scratch = settings_file, scratch

    def stop() -> None:
        QTimer.singleShot(0, window.leave)
        QTimer.singleShot(0, lambda: application.exit(0))  # also from under a dialog

    with responsive(window), stopping(stop):
        try:
            window.show()
            if addresses or config.sources:
                window.open_sources(addresses)
            application.exec()
        finally:
            healthy = window.finish()
    return healthy


def make_application() -> QApplication:
    return_pictures()
    existing = QApplication.instance()
    application = existing if isinstance(existing, QApplication) else QApplication(["surveil"])
    application.setStyle("Fusion")  # the one style that takes a palette on every system
    return application


@contextmanager
def responsive(window: Window) -> Iterator[None]:
    """Nothing in this context aborts the window, and the interpreter keeps it waiting as little as it can."""
    seen: set[str] = set()

    def report(_kind: object, error: BaseException, trace: TracebackType | None) -> None:
        window.report(error)
        # Where it happened, once, and without the error's text, which might hold a password.
        place = "" if isinstance(error, SurveilError) else "".join(traceback.format_tb(trace))
        if (message := f"{place}surveil: {cause(error)}") not in seen:
            seen.add(message)
            log.error("%s", message)

    hook, interval = sys.excepthook, sys.getswitchinterval()
    sys.excepthook = report  # without a hook of our own, PyQt aborts the process on an exception in a slot
    sys.setswitchinterval(0.0005)  # each call into Qt may have to win the interpreter back from the pipeline
    try:
        with _short_collections():
            yield
    finally:
        sys.excepthook = hook
        sys.setswitchinterval(interval)


@contextmanager
def _short_collections() -> Iterator[None]:
    """The garbage collector stops every thread while it walks the objects of numpy, SciPy and Qt.

    So what is there now, and whatever survives a slow collection, as after compiling, is not walked again.
    """
    began = 0.0

    def watch(phase: str, facts: dict[str, int]) -> None:
        nonlocal began
        if phase == "start":
            began = thread_time()
        elif facts["generation"] == 2 and thread_time() - began > SLOW_COLLECTION:
            gc.freeze()

    gc.freeze()
    gc.callbacks.append(watch)
    try:
        yield
    finally:
        gc.callbacks.remove(watch)
        gc.unfreeze()

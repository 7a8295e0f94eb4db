"""How far a long job has got, with the time left: a bar on a terminal, and otherwise a line now and then."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

log = logging.getLogger(__name__)

LINE_SECONDS = 10.0


def span(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def progress() -> Iterator[Callable[[str, float, float], None]]:
    """Gives a function of the stage's name, how much of it is done, and of how much. SIGTERM then acts like Ctrl-C."""
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[left]}")
    bar = Progress(*columns, console=Console(stderr=True, soft_wrap=True), transient=True, refresh_per_second=4)
    task = bar.add_task("starting", total=None, left="")
    current, began, said, most = "", 0.0, monotonic(), 0.0

    def show(stage: str, done: float, total: float) -> None:
        nonlocal current, began, said, most
        now = monotonic()
        if stage != current:
            current, began, most = stage, now, 0.0
        most = max(most, done)
        left = f"{span((now - began) * (total - most) / most)} left" if most and now - began > 1 else ""
        bar.update(task, description=stage, completed=most, total=total or None, left=left)
        if not sys.stderr.isatty() and left and now - said >= LINE_SECONDS:
            said = now
            log.info("%s: %.0f%%, %s", stage, 100 * most / total, left)

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if sys.stderr.isatty():
            bar.start()
        yield show
    finally:
        if sys.stderr.isatty():
            bar.stop()
        signal.signal(signal.SIGTERM, before)

"""Where units are done: in this process, or in a pool of others."""

import multiprocessing
import os
import signal
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

import cv2

from surveil.errors import InputError, SurveilError
from surveil.monitor.monitor import Scanner
from surveil.scanning.work import Findings, Order, work

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

AHEAD = 4  # tasks in hand for each worker: enough to keep them busy while one is slow, and no more in memory
PATIENCE = 0.2  # seconds between reports of progress
CRASHED = "the process that read it was killed, or ran out of memory"


class Workers(ABC):
    """A context manager. `on_wait` is called now and then with the seconds of footage done, where that is known."""

    def __init__(self) -> None:
        self.on_wait: Callable[[float], None] = lambda _seconds: None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:  # noqa: B027
        """Give up what is being done."""

    def scan(self, orders: Iterable[Order]) -> Iterator[Findings | InputError]:
        return self.map(work, orders)

    @abstractmethod
    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome | InputError]:
        """The outcomes in order. A file's fault is given in place of its outcome; any other is raised."""


def attempt(function: Callable[[Task], Outcome], task: Task) -> Outcome | InputError:
    try:
        return function(task)
    except InputError as error:
        return error
    except (SurveilError, ImportError):
        raise
    except Exception as error:  # whatever is wrong with one file must not end the others
        return InputError(f"reading failed with {type(error).__name__}: {error}")


class Inline(Workers):
    """One at a time, with the given detector."""

    def __init__(self, detector: Scanner) -> None:
        super().__init__()
        self._detector, self._seconds = detector, 0.0

    def scan(self, orders: Iterable[Order]) -> Iterator[Findings | InputError]:
        return self.map(lambda order: work(order, self._detector, self._advance), orders)

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome | InputError]:
        return (attempt(function, task) for task in tasks)

    def _advance(self, seconds: float) -> None:
        self._seconds += seconds
        self.on_wait(self._seconds)


class Pool(Workers):
    """Processes, since decoding and tracking hold the interpreter's lock. They end when this one does."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size, self._context = size, multiprocessing.get_context("spawn")
        self._start()

    def close(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)

    def scan(self, orders: Iterable[Order]) -> Iterator[Findings | InputError]:
        return self.map(_work_and_tell, orders)

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome | InputError]:
        tasks = iter(tasks)
        pending: deque[tuple[Task, Future[Any]]] = deque()
        while True:
            pending += (
                (task, self._submit(function, task)) for task in islice(tasks, AHEAD * self._size - len(pending))
            )
            if not pending:
                return
            task, future = pending.popleft()
            if self._broke(future):  # any of the tasks may have done it, so this one is tried alone
                self._restart()
                future = self._submit(function, task)
                if crashed := self._broke(future):
                    self._restart()
                pending = deque((t, self._submit(function, t) if _lost(f) else f) for t, f in pending)
                if crashed:
                    yield InputError(CRASHED)
                    continue
            yield future.result()

    def _start(self) -> None:
        self._seconds = self._context.RawValue("d")
        self._far_end, self._lifeline = self._context.Pipe(duplex=False)
        arguments = self._far_end, self._seconds
        self._pool = ProcessPoolExecutor(self._size, self._context, _prepare, arguments)

    def _restart(self) -> None:
        self.close()
        self._start()

    def _submit(self, function: Callable[[Task], Outcome], task: Task) -> Future[Any]:
        try:
            return self._pool.submit(attempt, function, task)
        except BrokenProcessPool as error:
            future: Future[Any] = Future()
            future.set_exception(error)
            return future

    def _broke(self, future: Future[Any]) -> bool:
        while not wait([future], PATIENCE).done:
            self.on_wait(self._seconds.value)
        return _lost(future)


def _lost(future: Future[Any]) -> bool:
    return future.cancelled() or isinstance(future.exception(), BrokenProcessPool)


_seconds: Any = None


def _prepare(lifeline: Any, seconds: Any) -> None:
    """A worker lives until the other end of `lifeline` is closed, as it is also by kill -9."""
    global _seconds
    _seconds = seconds
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends Ctrl-C to them all
    cv2.setNumThreads(1)

    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _work_and_tell(order: Order) -> Findings:
    def advance(seconds: float) -> None:
        _seconds.value += seconds  # with no lock, which a killed worker might hold; it is only for the progress bar

    return work(order, advance=advance)

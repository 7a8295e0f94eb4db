"""The same units on a Dask cluster. Its workers read the files at the same paths, and never see the log."""

import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from importlib.metadata import version
from itertools import islice
from time import monotonic
from typing import Any

from distributed import Client, KilledWorker

from surveil.credentials import redact
from surveil.errors import InputError, SettingsError, SurveilError
from surveil.scanning.workers import AHEAD, CRASHED, Outcome, Task, Workers, attempt

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
POLL_SECONDS = 2.0


class Cluster(Workers):
    """Dask gives the work of a worker that is lost to the others."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._name = redact(address)
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # each failure gets our one line
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError:
            raise SurveilError(f"{self._name}: no Dask scheduler answers there") from None
        except (ValueError, TypeError):
            raise SettingsError(
                f"--scheduler: {self._name} is not like tcp://host:8786, or lacks its TLS settings"
            ) from None
        self._threads, self._polled, self._idle = 0, float("-inf"), False

    def close(self) -> None:
        self._client.close()

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome | InputError]:
        tasks, ours = iter(tasks), version("surveil")
        pending: deque[Any] = deque()
        try:
            while True:
                room = AHEAD * max(self._count_threads(), 1) - len(pending)
                for task in islice(tasks, max(room, 0)):
                    # Sealed, so that the scheduler needs no surveil, and a worker that lacks it says so and lives.
                    parcel = pickle.dumps(partial(_deliver, function, task, ours))
                    pending.append(self._client.submit(lambda data: pickle.loads(data)(), parcel, pure=False))
                if not pending:
                    return
                if self._is_done(pending[0]):
                    yield _outcome(pending.popleft())
        except (OSError, CancelledError):
            raise SurveilError(f"{self._name}: the scheduler was lost; scan again to go on") from None

    def _is_done(self, future: Any) -> bool:
        try:
            future.exception(POLL_SECONDS)
        except TimeoutError:
            self.on_wait(0.0)
        return bool(future.done())

    def _count_threads(self) -> int:
        if self._client.status != "running":
            raise CancelledError
        if monotonic() - self._polled >= POLL_SECONDS:
            self._threads, self._polled = sum(self._client.nthreads().values()), monotonic()
            if not self._threads and not self._idle:
                log.info("%s: waiting for a worker", self._name)
            self._idle = not self._threads
        return self._threads


def _deliver(function: Callable[[Task], Outcome], task: Task, ours: str) -> Outcome | InputError:
    if (here := version("surveil")) != ours:
        raise SurveilError(f"a worker has surveil {here}, and this machine {ours}")
    return attempt(function, task)


def _outcome(future: Any) -> Any:
    try:
        return future.result()
    except KilledWorker:
        return InputError(CRASHED)
    except ImportError as error:
        raise SurveilError(f"every worker needs surveil installed: {error}") from None

"""The process around `cli.main`, for `python -m surveil` and the installed command. It starts and ends quickly."""

import atexit
import os
import sys
from contextlib import suppress


def run() -> int:
    ended: list[int] = []
    atexit.register(_leave, ended)  # before any import registers its own, so it is the last to be called
    from surveil.cli import main

    ended.append(main())
    return ended[0]


def _leave(ended: list[int]) -> None:
    """Threads and exit handlers have finished. Python would now free every module, which the system does faster."""
    with suppress(OSError):  # then Python ends as usual, and reports it
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if ended:
            os._exit(ended[0])


# CPython maps and unmaps memory whenever a call crosses the end of a 16 KB piece of its stack, thousands of times in
# numpy's import alone. A frame this large gets a piece with room for all the calls below it.
run.__code__ = run.__code__.replace(co_stacksize=1 << 15)

if __name__ == "__main__":
    sys.exit(run())

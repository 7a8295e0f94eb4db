"""How kernels are compiled and cached."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parent

# Without the runtime a kernel cannot allocate, and passing it arrays costs no reference counting.
OPTIONS: Any = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER: Any = OPTIONS | {"no_cpython_wrapper": True}


class _Entry(CompileResultCacheImpl):
    """Without the Python environments of what a kernel calls: none uses them, and loading them imports more numba."""

    def reduce(self, cres: Any) -> tuple:
        *parts, _environments = super().reduce(cres)
        return *parts, ()


class _Cache(FunctionCache):
    """Before it looks in its cache numba imports its whole compiler, which is a third of a run's start-up.

    It also compiles its runtime, which kernels do not use.
    """

    _impl_class = _Entry

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return self._load_overload(sig, target_context)
        return None


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, allocates nothing and checks no bounds."""
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, _cache_folder(Path(function.__code__.co_filename).parent)
    try:
        dispatcher: Any = numba.njit(**OPTIONS)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher
    except RuntimeError:  # no folder is writable
        return numba.njit(**OPTIONS)(function)
    finally:
        config.CACHE_DIR = previous


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call; it is cached as part of them."""
    return numba.njit(**_INNER)(function)


def inline(function: Callable[..., Any]) -> Any:
    """A routine that is small, or that takes or returns vectors."""
    return numba.njit(forceinline=True, **_INNER)(function)


@cache
def _cache_folder(package: Path) -> str:
    """A folder named after every source that a package's kernels can call: numba watches only the caller's file."""
    digest = hashlib.sha256()
    for path in sorted({*_PACKAGE.glob("*.py"), *_PACKAGE.glob("cascade/*.py"), *package.glob("*.py")}):
        source = path.read_bytes()
        if b"surveil.jit" in source or b"numba" in source:
            digest.update(source)
    return str(Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("surveil"), digest.hexdigest()[:16]))


class _Announcer(event.Listener):
    """Says once why the program pauses."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("surveil."):
            self.said = True
            logging.getLogger(__name__).info("Compiling the detector for this processor; later runs start at once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())

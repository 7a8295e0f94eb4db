"""Marks the functions that numba compiles. numba itself is imported only for a kernel that is not yet in the cache."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from surveil import machine_code

OVERLOADS: list[tuple[Callable[..., Any], Callable[..., Any], bool]] = []  # those that the compiler has yet to take
_loading = threading.Lock()


class Routine:
    def __init__(self, function: Callable[..., Any], inlined: bool = False) -> None:
        self.function, self.inlined = function, inlined


class Kernel(Routine):
    """Has machine code of its own for each combination of argument types that it meets."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._folder = machine_code.folder(Path(function.__code__.co_filename).parent)
        self._entries: tuple[Callable[[tuple], Any], ...] = ()

    def __call__(self, *arguments: Any) -> Any:
        entries = self._entries
        for entry in entries:
            if (result := entry(arguments)) is not NotImplemented:
                return result
        with _loading:
            if entries is self._entries:
                self._entries = (*entries, self._load(arguments))
        return self(*arguments)

    def _load(self, arguments: tuple) -> Callable[[tuple], Any]:
        classes: list[type] = []
        place = self.function.__module__, self.function.__code__.co_firstlineno
        path = self._folder and self._folder / machine_code.digest(place, _describe(arguments, classes))
        if not (code := machine_code.read(path)):
            _announce()
            from surveil.compiler.kernels import compile_kernel

            machine_code.write(path, code := compile_kernel(self, arguments))
        return machine_code.link(code, tuple(classes))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, allocates nothing and checks no bounds.

    It takes numbers, None, arrays and tuples of these, by position. It gives None, a number or a tuple of numbers.
    It must not call what needs numba's helpers at run time, such as `reshape`, or the cache will not serve it.
    """
    return Kernel(function)


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call; it is cached as part of them."""
    return Routine(function)


def inline(function: Callable[..., Any]) -> Any:
    """A routine that is small, or that takes or returns vectors."""
    return Routine(function, inlined=True)


def overload(generic: Callable[..., Any], choose: Callable[..., Any], inlined: bool) -> None:
    """A kernel that calls `generic` gets the function that `choose` gives for the arguments' numba types, if any."""
    OVERLOADS.append((generic, choose, inlined))


def _describe(value: Any, classes: list[type]) -> Any:
    """All that decides the code for a value. `classes` gains those that `compiler.entry` checks, in its order."""
    classes.append(type(value))
    if isinstance(value, tuple):
        return type(value), [_describe(item, classes) for item in value]
    if isinstance(value, np.ndarray):
        classes.append(type(value.dtype))
        flags = value.flags
        return value.dtype.str, value.ndim, "C" if flags.c_contiguous else flags.f_contiguous, flags.writeable
    return None if value is None else np.asarray(value).dtype.str


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling the detector for this processor; later runs start at once")

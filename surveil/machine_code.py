"""Compiled kernels: kept in the user's cache folder, and loaded with llvmlite alone."""

import ctypes
import marshal
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from surveil.replacing import replacing

ENTRY = "surveil_entry"
_ONE_ARGUMENT = 0x8  # METH_O
_NEW_FUNCTION = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
_PACKAGE = Path(__file__).parent
_SHARED = "jit.py", "lanes.py", "machine_code.py", "compiler/*.py", "cascade/*.py", "detection/*.py"
_CHECKSUM = len(source_hash(b""))


class _Method(ctypes.Structure):
    """PyMethodDef, which is part of Python's stable binary interface."""

    _fields_ = ("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p)


_methods: list[_Method] = []  # a function does not own its definition


class Code(NamedTuple):
    """objects: object files, of which one defines ENTRY. needs: the symbols that they take from the process."""

    objects: list[bytes]
    needs: list[str]


@cache
def folder(package: Path) -> Path | None:
    """For a package's kernels; its name changes with their sources and the processor. None if the user has no home."""
    paths = {*package.glob("*.py"), *(path for pattern in _SHARED for path in _PACKAGE.glob(pattern))}
    sources = [source_hash(path.read_bytes()) for path in sorted(paths)]  # which also differs by Python's version
    options = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_") and "CACHE" not in item[0])
    machine = [llvmlite.__version__, llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list them on every system
        machine.append(llvm.get_host_cpu_features().flatten())
    with suppress(RuntimeError):
        root = os.environ.get("NUMBA_CACHE_DIR") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return Path(root, "surveil", digest(sources, options, machine))
    return None


def digest(*values: Any) -> str:
    return source_hash(repr(values).encode()).hex()


def read(path: Path | None) -> Code | None:
    """None unless the file is whole and this process has all that it needs."""
    with suppress(OSError):
        data = path.read_bytes() if path else b""
        if data[:_CHECKSUM] == source_hash(data[_CHECKSUM:]):
            code = Code(*marshal.loads(data[_CHECKSUM:]))
            return code if all(map(_available, code.needs)) else None
    return None


def write(path: Path | None, code: Code) -> None:
    """Where that is possible."""
    if path:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                data = marshal.dumps(tuple(code))
                draft.write_bytes(source_hash(data) + data)


def link(code: Code, classes: tuple) -> Callable[[tuple], Any]:
    """The code's entry as a built-in function. It has an engine of its own, because compilations' names may clash."""
    engine = _new_engine()
    for data in code.objects:
        engine.add_object_file(llvm.ObjectFileRef.from_data(data))
    engine.finalize_object()
    _methods.append(method := _Method(b"kernel", engine.get_function_address(ENTRY), _ONE_ARGUMENT))
    engine.detach()  # never freed: a thread may still be in the code as Python ends
    return _NEW_FUNCTION(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.byref(method), classes, None)


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)


@cache
def _available(symbol: str) -> bool:
    with _new_engine():  # until it has made one, LLVM does not see this process's symbols
        return bool(llvm.address_of_symbol(symbol))


def _new_engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())

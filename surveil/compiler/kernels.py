"""From a kernel's Python to its machine code."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import overload, typeof_impl

import surveil.compiler.vectors  # noqa: F401
from surveil.compiler.entry import build_entry
from surveil.jit import OVERLOADS, Routine
from surveil.machine_code import Code, target_machine

# Without the runtime a kernel cannot allocate, and passing it arrays costs no reference counting.
_OPTIONS: Any = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}


def compile_kernel(kernel: Routine, arguments: tuple) -> Code:
    """For arguments of the same types as these."""
    while OVERLOADS:
        generic, choose, inlined = OVERLOADS.pop()
        overload(generic, jit_options=_OPTIONS | {"forceinline": inlined}, strict=False)(choose)
    dispatcher, signature = _dispatcher(kernel), tuple(map(numba.typeof, arguments))
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature]
    if compiled.library.has_dynamic_globals:
        raise TypeError(f"{kernel.function.__name__} holds an address of this process; pass large arrays as arguments")
    _, _, (body, bitcode) = compiled.library.serialize_using_object_code()
    entry = target_machine().emit_object(llvm.parse_assembly(str(build_entry(compiled))))
    declared = [function.name for function in llvm.parse_bitcode(bitcode).functions if function.is_declaration]
    return Code([body, entry], [name for name in declared if not name.startswith("llvm.")])


@cache
def _dispatcher(routine: Routine) -> Any:
    return numba.njit(forceinline=routine.inlined, **_OPTIONS)(routine.function)


@typeof_impl.register(Routine)
def _type_of(routine: Routine, _: Any) -> Any:
    return numba.typeof(_dispatcher(routine))

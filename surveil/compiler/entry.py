"""The function through which Python calls a kernel. numba's own wrapper would need numba in every process.

It takes the classes that `jit` found in a call's arguments, and the arguments of another call. If those have other
types, it gives NotImplemented.
"""

import sys
from ctypes import Structure, c_byte, c_int, c_void_p, sizeof
from itertools import count
from typing import Any, ClassVar

from llvmlite import ir
from numba import types
from numba.core import cgutils

from surveil.machine_code import ENTRY

_POINTER, _INT, _BYTE = cgutils.voidptr_t, cgutils.int32_t, cgutils.int8_t
_C_ORDER, _F_ORDER, _WRITEABLE = 0x1, 0x2, 0x400
_SWAPPED = ord(">" if sys.byteorder == "little" else "<")


class _Object(Structure):
    _fields_: ClassVar[Any] = ("counts", c_byte * (object.__basicsize__ - sizeof(c_void_p))), ("type", c_void_p)


class _Array(_Object):
    """The start of PyArrayObject, which is part of numpy's binary interface."""

    _fields_ = (
        ("data", c_void_p),
        ("ndim", c_int),
        *((name, c_void_p) for name in ("shape", "strides", "base", "dtype")),
        ("flags", c_int),
    )


class _Dtype(_Object):
    """The start of PyArray_Descr."""

    _fields_ = ("scalar", c_void_p), ("kind", c_byte), ("char", c_byte), ("byteorder", c_byte)


def build_entry(compiled: Any) -> ir.Module:
    """For one of a numba dispatcher's overloads."""
    context, kernel, module = compiled.target_context, compiled.fndesc, ir.Module()
    function = ir.Function(module, ir.FunctionType(_POINTER, [_POINTER, _POINTER]), ENTRY)
    builder = ir.IRBuilder(function.append_basic_block())
    python, (classes, arguments) = context.get_python_api(builder), function.args
    values = _Unpacker(context, builder, classes).items(kernel.argtypes, arguments)
    with cgutils.if_unlikely(builder, python.c_api_error()):  # a number was out of range
        builder.ret(python.get_null_object())
    thread, callee = python.save_thread(), context.declare_function(module, kernel)
    status, result = context.call_conv.call_function(builder, callee, kernel.restype, kernel.argtypes, values)
    python.restore_thread(thread)
    with cgutils.if_unlikely(builder, status.is_error):
        python.err_set_string("PyExc_RuntimeError", f"the kernel {kernel.qualname} raised an exception")
        builder.ret(python.get_null_object())
    builder.ret(python.from_native_value(kernel.restype, result))
    return module


class _Unpacker:
    """Emits code that checks Python objects and reads them as numba's values."""

    def __init__(self, context: Any, builder: Any, classes: Any) -> None:
        self._context, self._builder, self._python = context, builder, context.get_python_api(builder)
        self._classes, self._places = classes, count()

    def items(self, kinds: Any, source: Any) -> list[Any]:
        self._require_class(source)
        self._require(self._python.tuple_size(source), len(kinds))
        return [self._value(kind, self._python.tuple_getitem(source, i)) for i, kind in enumerate(kinds)]

    def _value(self, kind: Any, source: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            return self._context.make_tuple(self._builder, kind, self.items(kind, source))
        self._require_class(source)
        if isinstance(kind, types.Array):
            return self._array(kind, source)
        if isinstance(kind, types.Integer | types.Float | types.Boolean | types.NoneType):
            return self._python.to_native_value(kind, source).value
        raise TypeError(f"a kernel cannot take {kind}")

    def _array(self, kind: Any, source: Any) -> Any:
        context, builder = self._context, self._builder
        self._require_class(dtype := self._field(source, _Array.dtype, _POINTER))
        self._require(builder.icmp_unsigned("==", self._field(dtype, _Dtype.byteorder, _BYTE), _BYTE(_SWAPPED)), 0)
        self._require(self._field(source, _Array.ndim, _INT), kind.ndim)
        compared = _WRITEABLE | _C_ORDER | _F_ORDER * (kind.layout != "C")
        wanted = _WRITEABLE * kind.mutable | {"C": _C_ORDER, "F": _F_ORDER, "A": 0}[kind.layout]
        self._require(builder.and_(self._field(source, _Array.flags, _INT), _INT(compared)), wanted)
        array, sizes = context.make_array(kind)(context, builder), ir.ArrayType(cgutils.intp_t, kind.ndim).as_pointer()
        context.populate_array(
            array,
            data=self._field(source, _Array.data, array.data.type),
            shape=builder.load(self._field(source, _Array.shape, sizes)),
            strides=builder.load(self._field(source, _Array.strides, sizes)),
            itemsize=context.get_abi_sizeof(context.get_data_type(kind.dtype)),
            meminfo=None,
        )
        return array._getvalue()

    def _field(self, source: Any, field: Any, kind: Any) -> Any:
        return self._builder.load(cgutils.pointer_add(self._builder, source, field.offset, kind.as_pointer()))

    def _require_class(self, source: Any) -> None:
        expected = self._python.tuple_getitem(self._classes, next(self._places))
        self._require(self._builder.icmp_unsigned("==", self._field(source, _Object.type, _POINTER), expected), 1)

    def _require(self, value: Any, wanted: int) -> None:
        with cgutils.if_unlikely(self._builder, self._builder.icmp_unsigned("!=", value, value.type(wanted))):
            self._python.incref(refusal := self._python.get_c_object("_Py_NotImplementedStruct"))
            self._builder.ret(refusal)

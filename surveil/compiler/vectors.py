"""The LLVM code of each operation in `surveil.lanes`, and of the operators on its vectors."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

from surveil import lanes

_INDEX = ir.IntType(32)
_intrinsic: Any = intrinsic(prefer_literal=True)  # lane counts are constants
_INLINED: dict[str, Any] = {"jit_options": {"forceinline": True}, "strict": False}


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


def _operation(declared: Callable[..., Any]) -> Callable[[Any], None]:
    """Make the decorated intrinsic what a kernel gets when it calls `declared`."""

    def register(typer: Any) -> None:
        operation, context = _intrinsic(typer), cpu_target.typing_context
        context.refresh()
        context.insert_global(declared, context.resolve_value_type(operation))

    return register


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    first = builder.insert_element(blank, context.cast(builder, value, given, wanted.dtype), _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INDEX, wanted.count), None))


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(vector).as_pointer())


@_operation(lanes.load)
def _load(_: Any, array: Any, index: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, vector), align=1)

    return vector(array, index, count), emit


@_operation(lanes.fetch)
def _fetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])
        return builder.load_atomic(address, "unordered", array.dtype.bitwidth // 8)

    return array.dtype(array, index), emit


@_operation(lanes.store)
def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    if vector.dtype != array.dtype:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)
        return context.get_dummy_value()

    return types.none(array, index, vector), emit


@_operation(lanes.splat)
def _splat(_: Any, value: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(value), count.literal_value)
    return vector(value, count), lambda context, builder, _, values: _spread(context, builder, values[0], value, vector)


@_operation(lanes.view)
def _view(_: Any, vector: Any, dtype: Any) -> Any:
    result = Vector(dtype.instance_type, vector.count * vector.dtype.bitwidth // dtype.instance_type.bitwidth)
    return result(vector, dtype), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(result)
    )


@_operation(lanes.convert)
def _convert(_: Any, vector: Any, dtype: Any) -> Any:
    old, new = vector.dtype, dtype.instance_type
    result = Vector(new, vector.count)
    if isinstance(old, types.Float) or isinstance(new, types.Float):
        name = "fptosi" if isinstance(old, types.Float) else "sitofp"
    else:
        name = "trunc" if new.bitwidth < old.bitwidth else "sext" if old.signed else "zext"
    return result(vector, dtype), lambda context, builder, _, values: getattr(builder, name)(
        values[0], context.get_value_type(result)
    )


@_operation(lanes.where)
def _where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    result = chosen if isinstance(chosen, Vector) else otherwise

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = (_spread(context, builder, values[i], signature.args[i], result) for i in (1, 2))
        return builder.select(values[0], *sides)

    return result(mask, chosen, otherwise), emit


@_operation(lanes.bits)
def _bits(_: Any, mask: Any) -> Any:
    return types.int64(mask), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64)
    )


@_operation(lanes.count_bits)
def _count_bits(_: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@_operation(lanes.lowest_bit)
def _lowest_bit(_: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@_operation(lanes.pick)
def _pick(_: Any, table: Any, indices: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if "+ssse3" in context.codegen().magic_tuple()[2]:  # LLVM does not find this instruction by itself
            kind = ir.FunctionType(values[0].type, [values[0].type] * 2)
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.ssse3.pshuf.b.128"), values
            )
        result = ir.Constant(context.get_value_type(signature.return_type), None)
        for lane in map(_INDEX, range(indices.count)):
            element = builder.extract_element(values[0], builder.extract_element(values[1], lane))
            result = builder.insert_element(result, element, lane)
        return result

    return Vector(table.dtype, indices.count)(table, indices), emit


@_operation(lanes.dot_pairs)
def _dot_pairs(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = (builder.sext(value, ir.VectorType(_INDEX, left.count)) for value in values)
        products, kind = builder.mul(a, b), ir.VectorType(_INDEX, left.count // 2)
        halves = (ir.Constant(kind, list(range(start, left.count, 2))) for start in (0, 1))
        return builder.add(*(builder.shuffle_vector(products, products, chosen) for chosen in halves))

    return Vector(types.int32, left.count // 2)(left, right), emit


@_operation(lanes.shuffle)
def _shuffle(_: Any, vector: Any, start: Any, step: Any) -> Any:
    if not isinstance(start, types.IntegerLiteral) or not isinstance(step, types.IntegerLiteral):
        return None
    chosen = [(start.literal_value + lane * step.literal_value) % vector.count for lane in range(vector.count)]
    return vector(vector, start, step), lambda _, builder, __, values: builder.shuffle_vector(
        values[0], values[0], ir.Constant(ir.VectorType(_INDEX, vector.count), chosen)
    )


@_operation(lanes.first_lane)
def _first_lane(_: Any, vector: Any) -> Any:
    return vector.dtype(vector), lambda _, builder, __, values: builder.extract_element(values[0], _INDEX(0))


@_operation(lanes.square_root)
def _square_root(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, name = values[0].type, f"llvm.sqrt.v{vector.count}f{vector.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name), values)

    return vector(vector), emit


def _overload_operator(function: Any, signed: str, unsigned: str, real: str, comparison: str = "") -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right
        is_real = isinstance(vector.dtype, types.Float)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sides = [_spread(context, builder, values[i], signature.args[i], vector) for i in (0, 1)]
            method = getattr(builder, real if is_real else signed if vector.dtype.signed else unsigned)
            if comparison:
                return method(comparison, *sides)
            return method(*sides, flags=("contract",)) if is_real else method(*sides)

        return (Vector(types.boolean, vector.count) if comparison else vector)(left, right), emit

    @overload(function, **_INLINED)
    def _(left: Any, right: Any) -> Any:
        if len({side for side in (left, right) if isinstance(side, Vector)}) == 1:
            return lambda left, right: apply(left, right)
        return None


_overload_operator(operator.add, "add", "add", "fadd")
_overload_operator(operator.sub, "sub", "sub", "fsub")
_overload_operator(operator.mul, "mul", "mul", "fmul")
_overload_operator(operator.truediv, "", "", "fdiv")
_overload_operator(operator.and_, "and_", "and_", "")
_overload_operator(operator.xor, "xor", "xor", "")
_overload_operator(operator.rshift, "ashr", "lshr", "")
_overload_operator(operator.gt, "icmp_signed", "icmp_unsigned", "fcmp_ordered", ">")
_overload_operator(operator.ge, "icmp_signed", "icmp_unsigned", "fcmp_ordered", ">=")


@overload(max, **_INLINED)
def _maximum(left: Any, right: Any) -> Any:
    return (lambda left, right: lanes.where(left > right, left, right)) if isinstance(left, Vector) else None


@overload(min, **_INLINED)
def _minimum(left: Any, right: Any) -> Any:
    return (lambda left, right: lanes.where(left > right, right, left)) if isinstance(left, Vector) else None


@overload(abs, **_INLINED)
def _absolute(value: Any) -> Any:
    return (lambda value: lanes.where(value >= 0, value, 0 - value)) if isinstance(value, Vector) else None

"""A vector of float32 for Numba, with the arithmetic of a plain number.

Kernels written with it always use the processor's vector instructions, whatever their width, and
every lane goes through the same operations in the same order. So a result never depends on which
lane held it or on what the other lanes held.

Comparisons give masks, which combine with `&`, `|`, `^` and `~`. `where`, `bits`, `min`, `max`,
`abs`, `floor` and `sqrt` take vectors and plain numbers alike.
"""

import operator
from collections.abc import Callable
from functools import partial
from math import floor, prod, sqrt
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from studio.kernels.numba_internals import get_or_insert_function, unpack_tuple
from studio.task import Array

Vector = Any
"""In annotations: a vector, or a plain number where a function serves both."""
Mask = Any

_FLOAT, _BIT, _INT = ir.FloatType(), ir.IntType(1), ir.IntType(32)
_FUSE = ("contract",)  # a * b + c may become one instruction


class VectorType(types.Type):
    def __init__(self, width: int) -> None:
        self.width, self.llvm = width, ir.VectorType(_FLOAT, width)
        super().__init__(f"Vector{width}")


class MaskType(types.Type):
    def __init__(self, width: int) -> None:
        self.width, self.llvm = width, ir.VectorType(_BIT, width)
        super().__init__(f"Mask{width}")


@register_model(VectorType)
@register_model(MaskType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


def aligned_zeros(*shape: int) -> Array:
    """float32 zeros that start on a cache line, where vector loads are quickest."""
    size = prod(shape)
    spare = np.zeros(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


def aligned_copy(array: Array) -> Array:
    copy = aligned_zeros(*array.shape)
    copy[:] = array
    return copy


def spread(context: Any, builder: Any, value: Any, kind: Any, vector: VectorType) -> Any:
    """Emit `value` as a vector, copying a plain number into every lane."""
    if isinstance(kind, VectorType):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(vector.llvm(ir.Undefined), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.width)(None))


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(value.type, [value.type])
    name = f"llvm.{name}.v{value.type.count}f32"
    return builder.call(get_or_insert_function(builder.module, kind, name), [value])


def _binary(function: Any, emit: Callable[..., Any], result: type = VectorType) -> None:
    def widest(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, VectorType)), None)

    def typer(a: Any, b: Any) -> Any:
        return widest(a, b) and result(widest(a, b).width)

    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        pairs = zip(args, sig.args, strict=True)
        return emit(builder, *(spread(context, builder, *p, widest(*sig.args)) for p in pairs))

    type_callable(function)(lambda context: typer)
    for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *kinds)(lower)


def _closed(function: Any, kind: type, arity: int, emit: Callable[..., Any]) -> None:
    """Define a function whose arguments and result are all of one vector or mask type."""

    def one(a: Any) -> Any:
        return a if isinstance(a, kind) else None

    def two(a: Any, b: Any) -> Any:
        return one(a) if a == b else None

    type_callable(function)(lambda context: one if arity == 1 else two)
    lower_builtin(function, *[kind] * arity)(lambda _, builder, sig, args: emit(builder, *args))


def _define_operators() -> None:
    for name, code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for function in getattr(operator, name), getattr(operator, f"i{name}"):
            _binary(function, lambda b, x, y, code=code: getattr(b, code)(x, y, flags=_FUSE))
    for name, sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        _binary(getattr(operator, name), lambda b, x, y, s=sign: b.fcmp_ordered(s, x, y), MaskType)
    _binary(min, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
    _binary(max, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
    _closed(operator.neg, VectorType, 1, lambda b, x: b.fneg(x))
    _closed(abs, VectorType, 1, lambda b, x: _call(b, "fabs", x))
    _closed(sqrt, VectorType, 1, lambda b, x: _call(b, "sqrt", x))
    _closed(floor, VectorType, 1, lambda b, x: _call(b, "floor", x))
    _closed(round, VectorType, 1, lambda b, x: _call(b, "rint", x))
    _closed(operator.invert, MaskType, 1, lambda b, x: b.xor(x, x.type([1] * x.type.count)))
    for function in operator.and_, operator.iand:
        _closed(function, MaskType, 2, lambda b, x, y: b.and_(x, y))
    for function in operator.or_, operator.ior:
        _closed(function, MaskType, 2, lambda b, x, y: b.or_(x, y))
    _closed(operator.xor, MaskType, 2, lambda b, x, y: b.xor(x, y))


_define_operators()


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where the mask holds, and `no` in the others. Both may be named tuples."""
    is_wide = isinstance(mask, MaskType)
    number = VectorType(mask.width) if is_wide else types.float64
    named = isinstance(yes, types.BaseNamedTuple)
    result = types.NamedUniTuple(number, len(yes), yes.instance_class) if named else number

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        convert = partial(spread, context) if is_wide else context.cast

        def select(values: Any, kinds: Any) -> Any:
            pairs = zip(values, kinds, strict=True)
            chosen = builder.select(args[0], *(convert(builder, *p, number) for p in pairs))
            # Without a fence, `x = where(mask, y, x)` becomes a masked store: slow on AMD's AVX2.
            return _call(builder, "arithmetic.fence", chosen) if is_wide else chosen

        if not named:
            return select(args[1:], (yes, no))
        fields = zip(*(unpack_tuple(builder, arg) for arg in args[1:]), strict=True)
        return context.make_tuple(
            builder, result, list(map(select, fields, zip(yes, no, strict=True), strict=True))
        )

    return result(mask, yes, no), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """The mask as an integer, lane 0 lowest. It is true when any lane is."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        lanes = ir.IntType(mask.width if isinstance(mask, MaskType) else 1)
        return builder.zext(builder.bitcast(args[0], lanes), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def rarely(_: Any, condition: Any) -> Any:
    """The condition. The compiler then keeps its registers for the case where it fails."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        kind = ir.FunctionType(_BIT, [_BIT, _BIT])
        expect = get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [args[0], _BIT(0)])

    return types.boolean(types.boolean), emit


@intrinsic(prefer_literal=True)
def zeros(_: Any, width: Any) -> Any:
    """A vector of zeros. The width must be a constant."""
    result = VectorType(width.literal_value)
    return result(width), lambda context, builder, sig, args: result.llvm(None)


def _address(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    data = context.make_array(sig.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), sig.args[2].llvm.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any, like: Any) -> Any:
    """A vector as wide as `like`, from a flat index into a contiguous float32 array."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, sig, args), align=4)

    return like(array, types.intp, like), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector at a flat index into a contiguous float32 array."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, sig, args), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), emit


@intrinsic
def peek(_: Any, array: Any, index: Any) -> Any:
    """One number, by the same flat index as `load`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.load(builder.gep(data, [args[1]]))

    return array.dtype(array, types.intp), emit


@intrinsic
def transpose_tile(
    _: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, pitch: Any
) -> Any:
    """Copy 16 rows of 16 numbers, `stride` apart, into as many columns of rows `pitch` apart."""
    side = 16
    vector = VectorType(side).llvm
    zips = [
        ir.VectorType(_INT, side)([first + i // 2 + i % 2 * side for i in range(side)])
        for first in (0, side // 2)
    ]

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        def addresses(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            data = context.make_array(kind)(context, builder, array).data
            starts = (builder.add(first, builder.mul(step, step.type(i))) for i in range(side))
            return [builder.bitcast(builder.gep(data, [s]), vector.as_pointer()) for s in starts]

        rows = [builder.load(address, align=4) for address in addresses(source, *args[:3])]
        for _ in range(4):  # Four perfect shuffles swap the bits of the row and of the column.
            pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
            rows = [builder.shuffle_vector(*pair, half) for pair in pairs for half in zips]
        for row, address in zip(rows, addresses(target, *args[3:]), strict=True):
            builder.store(row, address, align=4)
        return context.get_dummy_value()

    return types.none(source, types.intp, types.intp, target, types.intp, types.intp), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, added pairwise in a fixed order."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        value = args[0]
        while (half := value.type.count // 2) > 0:
            picks = (ir.VectorType(_INT, half)(list(range(s, s + half))) for s in (0, half))
            value = builder.fadd(*(builder.shuffle_vector(value, value, p) for p in picks))
        return builder.extract_element(value, _INT(0))

    return types.float32(vector), emit


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """2 ** exponent, for whole exponents from -126 to 127."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        whole = ir.VectorType(_INT, exponent.width)
        biased = builder.add(builder.fptosi(args[0], whole), whole([127] * exponent.width))
        return builder.bitcast(builder.shl(biased, whole([23] * exponent.width)), exponent.llvm)

    return exponent(exponent), emit


@intrinsic
def lowest(_: Any, lanes: Any) -> Any:
    """The lowest lane that is set in the integer form of a mask."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.cttz(args[0], _BIT(0))

    return types.int64(types.int64), emit

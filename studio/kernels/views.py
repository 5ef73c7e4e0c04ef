"""Named fields over float32 memory, for kernels.

A *layout* is a class whose annotations list its fields: numbers, other layouts, or
`Annotated[list[X], n]` for n of them. In a *block*, each number is a row of lanes, one for each
lander. A wide view of a block reads and writes whole rows as vectors, and a narrow view the plain
numbers of one lane. So a function written for a layout serves one lander or a block of them.
"""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from studio.kernels.numba_internals import AttributeTemplate, for_range, infer_getattr
from studio.kernels.vectors import Vector, VectorType, spread

_POINTER, _INDEX = ir.FloatType().as_pointer(), ir.IntType(64)


def _is_number(layout: Any) -> bool:
    return layout in (Vector, float)


def _repeated(layout: Any) -> tuple[Any, int] | None:
    if get_origin(layout) is not Annotated:
        return None
    sequence, count = get_args(layout)
    return get_args(sequence)[0], count


def _fields(layout: Any) -> Iterator[tuple[str, Any, int]]:
    offset = 0
    for name, field in layout.__annotations__.items():
        yield name, field, offset
        offset += size_of(field)


@cache
def size_of(layout: Any) -> int:
    """How many numbers it holds for one lander."""
    if _is_number(layout):
        return 1
    if repeated := _repeated(layout):
        return size_of(repeated[0]) * repeated[1]
    return sum(size_of(field) for _, field, _ in _fields(layout))


class ViewType(types.Type):
    """`pitch` is the distance from one number to the next: the lanes in a block."""

    def __init__(self, layout: Any, pitch: int, wide: bool) -> None:
        self.layout, self.pitch, self.wide = layout, pitch, wide
        repeated = _repeated(layout)
        name = f"{repeated[0].__name__}x{repeated[1]}" if repeated else layout.__name__
        super().__init__(f"{'Wide' if wide else 'Narrow'}{name}{pitch}")

    def part(self, layout: Any) -> Any:
        if _is_number(layout):
            return VectorType(self.pitch) if self.wide else types.float32
        return ViewType(layout, self.pitch, self.wide)

    def field(self, builder: Any, base: Any, name: str) -> tuple[Any, Any]:
        layout, offset = next((f, at) for key, f, at in _fields(self.layout) if key == name)
        return self.part(layout), builder.gep(base, [_INDEX(offset * self.pitch)])

    def item(self, builder: Any, base: Any, index: Any) -> tuple[Any, Any]:
        layout = get_args(get_args(self.layout)[0])[0]
        offset = builder.mul(index, _INDEX(size_of(layout) * self.pitch))
        return self.part(layout), builder.gep(base, [offset])


@register_model(ViewType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _POINTER)


def _read(builder: Any, kind: Any, address: Any) -> Any:
    if isinstance(kind, VectorType):
        return builder.load(builder.bitcast(address, kind.llvm.as_pointer()), align=4)
    return address if isinstance(kind, ViewType) else builder.load(address)


def _write(context: Any, builder: Any, kind: Any, address: Any, value: Any, given: Any) -> Any:
    if isinstance(kind, VectorType):
        address = builder.bitcast(address, kind.llvm.as_pointer())
        builder.store(spread(context, builder, value, given, kind), address, align=4)
    else:
        builder.store(context.cast(builder, value, given, kind), address)
    return context.get_dummy_value()


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ViewType

    def generic_resolve(self, view: ViewType, name: str) -> Any:
        return view.part(view.layout.__annotations__[name])


@lower_getattr_generic(ViewType)
def _get_field(context: Any, builder: Any, view: ViewType, base: Any, name: str) -> Any:
    return _read(builder, *view.field(builder, base, name))


@lower_setattr_generic(ViewType)
def _set_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> Any:
    kind, address = sig.args[0].field(builder, args[0], name)
    return _write(context, builder, kind, address, args[1], sig.args[1])


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Any:
    def typer(view: Any, index: Any) -> Any:
        repeated = _repeated(view.layout) if isinstance(view, ViewType) else None
        return repeated and view.part(repeated[0])

    return typer


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Any:
    return lambda view, index, value: types.none if isinstance(view, ViewType) else None


def _item(context: Any, builder: Any, sig: Any, args: Any) -> tuple[Any, Any]:
    return sig.args[0].item(
        builder, args[0], context.cast(builder, args[1], sig.args[1], types.int64)
    )


@lower_builtin(operator.getitem, ViewType, types.Number)
def _get_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return _read(builder, *_item(context, builder, sig, args))


@lower_builtin(operator.getitem, ViewType, VectorType)
def _get_items(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """Each lane reads at its own index, or gets 0 beyond the ends. Choosing beats a gather here."""
    view, vector = sig.args
    found = vector.llvm(None)
    for index in range(size_of(view.layout)):
        chosen = builder.fcmp_ordered("==", args[1], vector.llvm([index] * vector.width))
        item = _read(builder, *view.item(builder, args[0], _INDEX(index)))
        found = builder.select(chosen, item, found)
    return found


@lower_builtin(operator.setitem, ViewType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return _write(context, builder, *_item(context, builder, sig, args), args[2], sig.args[2])


def viewer(layout: Any, pitch: int, *, wide: bool) -> Any:
    """A kernel function (array, flat index) that gives the view of `layout` starting there."""
    view = ViewType(layout, pitch, wide)

    @intrinsic
    def view_at(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            return builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])

        return view(array, types.intp), emit

    return view_at


@contextmanager
def _each_number(builder: Any, view: ViewType) -> Iterator[Any]:
    """Emits a loop, and gives the offset of each number in turn. Short loops get unrolled."""
    with for_range(builder, _INDEX(size_of(view.layout))) as loop:
        yield builder.mul(loop.index, _INDEX(view.pitch))


@intrinsic
def copy(_: Any, source: Any, target: Any) -> Any:
    """Copy every field between two narrow views of one layout."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        with _each_number(builder, source) as offset:
            origin, destination = (builder.gep(base, [offset]) for base in args)
            builder.store(builder.load(origin), destination)
        return context.get_dummy_value()

    return types.none(source, target), emit


@intrinsic
def clear(_: Any, view: Any) -> Any:
    """Set every field to zero."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        with _each_number(builder, view) as offset:
            address = builder.gep(args[0], [offset])
            _write(context, builder, view.part(float), address, ir.FloatType()(0), types.float32)
        return context.get_dummy_value()

    return types.none(view), emit

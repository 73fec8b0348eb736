"""Teaches Numba the arrays that a body is handed.

They are not Numba's own arrays, which count a negative index from the end, and would let a slice or
a numpy function reach rows that are not there.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils, errors
from numba.core.callconv import RETCODE_USEREXC
from numba.core.imputils import lower_builtin, lower_getattr
from numba.core.typing import templates
from numba.extending import models, register_model

from .checks import MARK
from .signature import MOST_AXES, Parameter, Signature

WORD = ir.IntType(64)
# Numba buries a message among those of all the functions that it tried. These set it apart.
OPEN, CLOSE = "<yoke>", "</yoke>"


class Tile(types.Type):
    """The declared rows of an array. `use` is its place among the loop's arrays."""

    def __init__(self, label: str, use: int, parameter: Parameter, loop: Signature) -> None:
        self.label, self.use, self.parameter, self.loop = label, use, parameter, loop
        self.dtype = from_dtype(np.dtype(parameter.dtype))
        super().__init__(f"{parameter.mode}({label})")

    @property
    def key(self) -> Any:
        return self.label, self.use, self.loop


class Amount(types.Type):
    """What `totals[i]` gives. A call cannot see a total, so this is only what it has added."""

    mutable = True  # Or Numba would take += for +.

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"an element of sum_into({dtype})")


@register_model(Tile)
class TileModel(models.StructModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        members = [
            ("origin", types.CPointer(tile.dtype)),
            ("shape", types.UniTuple(types.int64, tile.parameter.ndim)),
            ("halo", types.int64),
            ("point", types.UniTuple(types.int64, tile.loop.rank)),  # The indices of the call.
            ("fault", types.CPointer(types.int64)),  # Its number, and the index.
        ]
        super().__init__(manager, tile, members)


@register_model(Amount)
class AmountModel(models.PrimitiveModel):
    def __init__(self, manager: Any, amount: Amount) -> None:
        super().__init__(manager, amount, manager[amount.dtype].get_value_type())


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise errors.TypingError(OPEN + fault + CLOSE)


def index_type(tile: Tile, index: Any) -> Any:
    index, ndim = types.unliteral(index), tile.parameter.ndim
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    require(
        len(parts) == ndim and all(isinstance(part, types.Integer) for part in parts),
        f"{tile.label} takes {ndim} integer {'index' if ndim == 1 else 'indices'} in one pair of "
        f"brackets, not ({', '.join(map(str, parts))})",
    )
    return index


def number_type(context: Any, value: Any, dtype: Any, target: str) -> Any:
    value = types.unliteral(value)
    is_number = isinstance(value, types.Number | types.Boolean)
    require(
        is_number and context.can_convert(value, dtype) is not None,
        f"{target} holds {dtype}, and cannot take {value}",
    )
    return value


@templates.infer_global(operator.getitem)
class GetItem(templates.AbstractTemplate):
    def generic(self, given: Any, _: Any) -> Any:
        tile, index = given
        if not isinstance(tile, Tile):
            return None
        element = Amount(tile.dtype) if tile.parameter.mode == "sum_into" else tile.dtype
        return element(tile, index_type(tile, index))


@templates.infer_global(operator.setitem)
class SetItem(templates.AbstractTemplate):
    def generic(self, given: Any, _: Any) -> Any:
        tile, index, value = given
        if not isinstance(tile, Tile):
            return None
        mode = tile.parameter.mode
        require(tile.parameter.is_written, f"{tile.label} is written, but is declared by {mode}")
        if mode == "sum_into":
            require(value == Amount(tile.dtype), f"{tile.label} is a sum: use += or -= on it")
        else:
            value = number_type(self.context, value, tile.dtype, tile.label)
        return types.none(tile, index_type(tile, index), value)


@templates.infer_global(operator.iadd)
@templates.infer_global(operator.isub)
class AddTo(templates.AbstractTemplate):
    def generic(self, given: Any, _: Any) -> Any:
        amount, more = given
        if not isinstance(amount, Amount):
            return None
        return amount(amount, term_type(self.context, more, amount.dtype))


def term_type(context: Any, term: Any, dtype: Any) -> Any:
    is_cut = isinstance(term, types.Float) and not isinstance(dtype, types.Float)
    require(not is_cut, f"a sum holds {dtype}, and cannot take {term}")
    return number_type(context, term, dtype, "a sum")


@templates.infer_global(len)
class Length(templates.AbstractTemplate):
    def generic(self, given: Any, _: Any) -> Any:
        return types.int64(*given) if len(given) == 1 and isinstance(given[0], Tile) else None


@templates.infer_getattr
class Attributes(templates.AttributeTemplate):
    key = Tile

    def resolve_shape(self, tile: Tile) -> Any:
        return types.UniTuple(types.int64, tile.parameter.ndim)

    def resolve_ndim(self, _: Tile) -> Any:
        return types.int64

    resolve_size = resolve_ndim

    @templates.bound_function("yoke.add")
    def resolve_add(self, tile: Tile, given: Any, keywords: Any) -> Any:
        require(tile.parameter.mode == "sum_into", f"{tile.label} is not declared by sum_into")
        require(len(given) == 2 and not keywords, "add takes an index and an amount")
        return types.none(index_type(tile, given[0]), term_type(self.context, given[1], tile.dtype))


def fields(context: Any, builder: Any, tile: Tile, value: Any) -> Any:
    return cgutils.create_struct_proxy(tile)(context, builder, value)


def call(builder: Any, name: str, returns: Any, *given: Any) -> Any:
    """Of a function that a later step defines."""
    kind = ir.FunctionType(returns, [each.type for each in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)


def check(context: Any, builder: Any, tile: Tile, own: Any, axis: int, index: Any) -> None:
    """Leaves the body with a fault, unless the call has that index."""
    point = cgutils.unpack_tuple(builder, own.point)
    inside = builder.icmp_unsigned("<", index, builder.extract_value(own.shape, axis))
    if axis == 0 and tile.parameter.has_rows:
        from_halo = builder.add(builder.sub(index, point[0]), own.halo)
        near = builder.icmp_unsigned("<=", from_halo, builder.add(own.halo, own.halo))
        inside = near if tile.parameter.periodic else builder.and_(inside, near)
    offsets = [index, *(builder.sub(index, each) for each in point)]
    place = WORD(tile.use), WORD(axis)
    inside = call(builder, f"{MARK}{len(point)}", inside.type, inside, *place, *offsets)
    with cgutils.if_unlikely(builder, builder.not_(inside)):
        builder.store(WORD(1 + MOST_AXES * tile.use + axis), own.fault)
        builder.store(index, builder.gep(own.fault, [WORD(1)]))
        context.call_conv._return_errcode_raw(builder, RETCODE_USEREXC)


def element_at(context: Any, builder: Any, call_type: Any, given: Any) -> Any:
    """The address for the first two of the arguments, which are a tile and an index."""
    tile, index = call_type.args[:2]
    own = fields(context, builder, tile, given[0])
    parts = [(given[1], index)]
    if isinstance(index, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, given[1]), index, strict=True))
    place = WORD(0)
    for axis, (part, kind) in enumerate(parts):
        at = context.cast(builder, part, kind, types.int64)
        if tile.loop.checked:
            check(context, builder, tile, own, axis, at)
        place = builder.add(builder.mul(place, builder.extract_value(own.shape, axis)), at)
    # Not `inbounds`: where only some rows are in memory, the origin lies outside it.
    return builder.gep(own.origin, [place])


@lower_builtin(operator.getitem, Tile, types.Any)
def get_item(context: Any, builder: Any, call_type: Any, given: Any) -> Any:
    tile = call_type.args[0]
    if isinstance(call_type.return_type, Amount):
        return context.get_constant(tile.dtype, 0)
    stored = builder.load(element_at(context, builder, call_type, given))
    if not tile.parameter.is_written and not tile.loop.aliased:
        stored.set_metadata("invariant.load", builder.module.add_metadata([]))
    if tile.dtype == types.boolean:  # True may be any byte but 0.
        return builder.icmp_unsigned("!=", stored, stored.type(0))
    return context.data_model_manager[tile.dtype].from_data(builder, stored)


@lower_builtin(operator.setitem, Tile, types.Any, types.Any)
@lower_builtin("yoke.add", Tile, types.Any, types.Any)
def set_item(context: Any, builder: Any, call_type: Any, given: Any) -> Any:
    tile, _, kind = call_type.args
    element = element_at(context, builder, call_type, given)
    value = given[2]
    if not isinstance(kind, Amount):
        value = context.cast(builder, value, kind, tile.dtype)
    if tile.parameter.mode == "sum_into":
        call(builder, f"yoke.add.{value.type}", ir.VoidType(), element, value)
    else:
        context.pack_value(builder, tile.dtype, value, element)
    return context.get_dummy_value()


def lower_change(change: Any, of_floats: str, of_integers: str) -> None:
    @lower_builtin(change, Amount, types.Any)
    def apply(context: Any, builder: Any, call_type: Any, given: Any) -> Any:
        amount, kind = call_type.args
        step = getattr(builder, of_floats if isinstance(amount.dtype, types.Float) else of_integers)
        return step(given[0], context.cast(builder, given[1], kind, amount.dtype))


lower_change(operator.iadd, "fadd", "add")
lower_change(operator.isub, "fsub", "sub")


@lower_getattr(Tile, "shape")
def get_shape(context: Any, builder: Any, tile: Tile, value: Any) -> Any:
    return fields(context, builder, tile, value).shape


@lower_getattr(Tile, "ndim")
def get_ndim(_context: Any, _builder: Any, tile: Tile, _value: Any) -> Any:
    return WORD(tile.parameter.ndim)


@lower_getattr(Tile, "size")
def get_size(context: Any, builder: Any, tile: Tile, value: Any) -> Any:
    size = WORD(1)
    for length in cgutils.unpack_tuple(builder, get_shape(context, builder, tile, value)):
        size = builder.mul(size, length)
    return size


@lower_builtin(len, Tile)
def get_length(context: Any, builder: Any, call_type: Any, given: Any) -> Any:
    return builder.extract_value(get_shape(context, builder, call_type.args[0], given[0]), 0)

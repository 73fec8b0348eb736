"""sum, min and max of a whole array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._call import Options, Unpack, begin
from ._operand import Operand

Axes = int | Sequence[int] | None


def sum(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    keepdims: bool = False,
    initial: float | None = None,
    where: ArrayLike = True,
    **options: Unpack[Options],
) -> Any:
    """The sum of all elements, as `numpy.sum` gives it. `axis` must name all the axes, or be None.

    Floats are added in double, in an order that does not depend on who adds them.
    """
    values, axes, all_hidden = select(a, axis, where)
    if dtype is None and out is not None:
        dtype = out.dtype
    kind = np.sum(np.empty(0, values.dtype), dtype=dtype).dtype
    if kind.kind not in "uif" or kind.itemsize > 8:
        raise TypeError(f"dtype={kind} is not supported")
    is_float = kind.kind == "f"
    if is_float != (values.dtype.kind == "f") or (
        is_float and kind.itemsize < values.dtype.itemsize
    ):
        values.use(values.host("dtype").astype(kind))
    total = _core.reduce(begin(options, values.home), values.numbers(), "sum")
    result = np.array(total, np.float64 if is_float else np.uint64).astype(kind)
    if initial is not None:
        result = np.sum(result[None], dtype=kind, initial=initial)
    return np.ma.masked if all_hidden else shaped(result, axes if keepdims else 0, out)


def min(
    a: Any,
    axis: Axes = None,
    out: NDArray[Any] | None = None,
    keepdims: bool = False,
    initial: float | None = None,
    where: ArrayLike = True,
    **options: Unpack[Options],
) -> Any:
    """The least of all elements, as `numpy.min` gives it. `axis` must name all, or be None."""
    return extreme("min", a, axis, out, keepdims, initial, where, options)


def max(
    a: Any,
    axis: Axes = None,
    out: NDArray[Any] | None = None,
    keepdims: bool = False,
    initial: float | None = None,
    where: ArrayLike = True,
    **options: Unpack[Options],
) -> Any:
    """The greatest of all elements, as `numpy.max` gives it. `axis` must name all, or be None."""
    return extreme("max", a, axis, out, keepdims, initial, where, options)


def extreme(
    op: str,
    a: Any,
    axis: Axes,
    out: NDArray[Any] | None,
    keepdims: bool,
    initial: float | None,
    where: ArrayLike,
    options: Options,
) -> Any:
    values, axes, all_hidden = select(a, axis, where)
    call = begin(options, values.home)
    if all_hidden:
        return np.ma.masked
    found = np.array(
        [_core.reduce(call, values.numbers(), op)] if values.size else [], values.dtype
    )
    result = getattr(found, op)(**({} if initial is None else {"initial": initial}))
    return shaped(result, axes if keepdims else 0, out)


def select(a: Any, axis: Axes, where: ArrayLike) -> tuple[Operand, int, bool]:
    """The elements that count, how many axes `a` has, and whether its mask hides all of it."""
    values = Operand(a, "a")
    values.require_numbers()
    axes = len(values.shape)
    if axis is not None and len(normalize_axis_tuple(axis, axes, "axis")) != axes:
        raise NotImplementedError(f"axis={axis} is not supported: yoke reduces a whole array")
    if where is not True or values.hidden is not None:
        chosen = np.broadcast_to(np.asarray(where, bool), values.shape)
        values.use(
            values.host("where")[chosen if values.hidden is None else chosen & ~values.hidden]
        )
    elif values.is_fortran:
        values.transpose()
    return values, axes, values.hidden is not None and bool(values.hidden.all())


def shaped(result: Any, axes: int, out: NDArray[Any] | None) -> Any:
    result = np.reshape(result, (1,) * axes)
    if out is None:
        return result[()]
    if out.shape != result.shape:
        raise ValueError(f"out has the shape {out.shape}, and the result has {result.shape}")
    out[...] = result
    return out

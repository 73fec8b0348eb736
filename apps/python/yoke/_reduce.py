"""sum, min and max of a whole array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack, begin
from ._element import as_element
from ._meaning import bare, require_aligned, unwrap
from ._operand import ArrayArgument, require_writable

Axes = int | Sequence[int] | None


@holds_arrays()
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

    Floats are added in double, in an order that does not depend on who adds them. An integer
    sum is exact, and raises OverflowError if its type cannot hold it.
    """
    values, shape, all_hidden = select(a, axis, out, keepdims, where)
    if dtype is None and out is not None and "f" in (values.dtype.kind, out.dtype.kind):
        dtype = np.float64  # Only the total is converted to the type of out.
    kind = np.sum(np.empty(0, values.dtype), dtype=dtype).dtype
    if kind.kind not in "uif" or kind.itemsize > 8:
        raise TypeError(f"dtype={kind} is not supported")
    is_float = kind.kind == "f"
    if is_float != (values.dtype.kind == "f") or (
        is_float and kind.itemsize < values.dtype.itemsize
    ):
        drop_missing(values)
        values.use(converted(values.host("dtype"), kind))
    call = begin(options, values.home)
    values.make_true_one(call)
    total = reduced(call, values, "sum")
    if is_float:
        result = np.array(total).astype(kind)
        if initial is not None:
            result = np.sum(result[None], dtype=kind, initial=bare(initial, "initial"))
    else:
        if initial is not None:
            total += as_element(bare(initial, "initial"), kind, "initial").item()
        result = as_element(total, kind, "the sum")
    return np.ma.masked if all_hidden else shaped(result, shape, out)


@holds_arrays()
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


@holds_arrays()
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
    values, shape, all_hidden = select(a, axis, out, keepdims, where)
    call = begin(options, values.home)
    if all_hidden:
        return np.ma.masked
    found = np.array([reduced(call, values, op)] if values.size else [], values.dtype)
    if initial is not None:
        found = np.append(found, as_element(bare(initial, "initial"), values.dtype, "initial"))
    result = getattr(found, op)()
    return shaped(result, shape, out)


def select(
    a: Any, axis: Axes, out: Any, keepdims: bool, where: ArrayLike
) -> tuple[ArrayArgument, tuple[int, ...], bool]:
    """The elements that count, the result's shape, and whether the mask of `a` hides all of it."""
    values = ArrayArgument(a, "a")
    values.require_numbers()
    axes = len(values.shape)
    if axis is not None and len(normalize_axis_tuple(axis, axes, "axis")) != axes:
        raise NotImplementedError(f"axis={axis} is not supported: yoke reduces a whole array")
    shape = (1,) * axes if keepdims else ()
    all_hidden = values.hidden is not None and bool(values.hidden.all())
    if out is not None:
        require_writable(out, shape)
        if all_hidden:
            raise ValueError("all of a is masked, so there is no result to put in out")
    if where is not True or values.hidden is not None:
        if values.labels:
            require_aligned(values.labels, unwrap(where, "where")[1], "a and where")
        chosen = np.broadcast_to(np.asarray(bare(where, "where"), bool), values.shape)
        values.use(
            values.host("where")[chosen if values.hidden is None else chosen & ~values.hidden]
        )
    elif values.is_fortran:
        values.transpose()
    return values, shape, all_hidden


def converted(data: NDArray[Any], kind: np.dtype[Any]) -> NDArray[Any]:
    """Floats lose their fractions for an integer type, as in numpy, but must be in its range."""
    if kind.kind != "f" and data.size:
        for end in data.min(), data.max():
            as_element(np.trunc(end), kind, "an element")
    return data.astype(kind)


def drop_missing(values: ArrayArgument) -> None:
    """pandas and xarray leave NaN out of a reduction."""
    if values.labels is not None and values.dtype.kind == "f":
        data = values.host("a missing value")
        values.use(data[~np.isnan(data)])


def reduced(call: _core.Call, values: ArrayArgument, op: str) -> float:
    found = _core.reduce(call, values.numbers(), op)
    if found != found and values.labels is not None:  # Only then can any be missing.
        drop_missing(values)
        if values.size or op == "sum":
            return _core.reduce(call, values.numbers(), op)
    return found


def shaped(result: Any, shape: tuple[int, ...], out: NDArray[Any] | None) -> Any:
    if out is None:
        return np.reshape(result, shape)[()]
    out[...] = result.item()  # numpy refuses a Python number that does not fit, but wraps its own.
    return out

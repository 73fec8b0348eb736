import math
from typing import Any

import numpy as np

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack, begin
from ._meaning import require_aligned
from ._operand import ArrayArgument, Data, converted_on_gpu, home_of
from ._output import deliver, output, require_writable


@holds_arrays(makes=True)
def matmul(x1: Any, x2: Any, /, out: Any = None, **options: Unpack[Options]) -> Any:
    """The matrix product, as `numpy.matmul` gives it.

    The last bits of a float product depend on which side computed each row. Masked arrays give
    what `numpy.ma.dot` does: hidden elements count as 0.
    """
    a, b = ArrayArgument(x1, "x1"), ArrayArgument(x2, "x2")
    for factor in a, b:
        factor.require_numbers()
        if not factor.shape:
            raise ValueError(f"{factor.name} is a single value, and matmul needs an axis")
    if a.labels and b.labels:
        require_aligned(a.labels[-1:], b.labels[-2:][:1], "x1's columns and x2's rows")
        require_aligned(a.labels[:-2], b.labels[:-2], "x1 and x2")
    if a.hidden is not None or b.hidden is not None:
        x1, x2 = (each.host("a mask") if each.hidden is None else each.given for each in (a, b))
        shown = matmul(~np.ma.getmaskarray(x1), ~np.ma.getmaskarray(x2), **options)
        product = matmul(np.ma.filled(x1, 0), np.ma.filled(x2, 0), out, **options)
        return np.ma.MaskedArray(product, ~shown)

    k = a.shape[-1]
    if k != b.shape[-2 if len(b.shape) > 1 else 0]:
        raise ValueError(f"the shapes {a.shape} and {b.shape} do not go together")
    stack = a.shape[:-2]
    if stack != b.shape[:-2]:
        stack = np.broadcast_shapes(stack, b.shape[:-2])
    columns = b.shape[-1:] if len(b.shape) > 1 else ()
    shape = (*stack, *a.shape[-2:-1], *columns)
    dtype = np.result_type(a.dtype, b.dtype).newbyteorder("=")
    working = working_type(dtype, a, b, options)
    is_direct = working == dtype and len(b.shape) <= 2
    is_on_gpu = any(isinstance(each.data, _core.Foreign) for each in (a, b))
    if is_direct or (is_on_gpu and out is None and len(b.shape) <= 2):
        c = output(out, shape, working, a, b)
    else:
        for factor in a, b:
            factor.host("a stack, or out with this dtype,")
        if out is not None:
            require_writable(out, shape)
        # The core rounds a product to float16 itself.
        c = ArrayArgument(np.empty(shape, dtype if dtype.kind == "f" else working), "out")
    call = begin(options, home_of(a, b, c))
    left, right = as_factor(a, working), as_factor(b, working)
    n = math.prod(columns)
    if len(b.shape) <= 2:
        _core.matmul(call, left, right, c.data, math.prod(a.shape[:-1]), k, n)
    else:
        m = math.prod(a.shape[-2:-1])
        lefts = np.broadcast_to(on_host(left, a).reshape(*a.shape[:-2], m, k), (*stack, m, k))
        rights = np.broadcast_to(on_host(right, b), (*stack, k, n))
        products = c.given.reshape(*stack, m, n)
        for index in np.ndindex(stack):
            _core.matmul(call, lefts[index], rights[index], products[index], m, k, n)

    if is_direct:
        result = c.given
    elif is_on_gpu:
        result = converted_on_gpu(c.given, dtype)
    else:
        result = c.given.astype(dtype, copy=False)
    return result[()] if out is None and not shape else deliver(result, out, a, b)


def as_factor(factor: ArrayArgument, dtype: np.dtype[Any]) -> Data:
    """The core packs and widens on every worker, where numpy would take one thread."""
    is_read = isinstance(factor.data, np.ndarray) and factor.source_dtype == dtype
    return factor.data if is_read and not factor.is_bfloat else factor.packed(dtype)


def on_host(data: Data, factor: ArrayArgument) -> Any:
    return data if isinstance(data, np.ndarray) else factor.host("a stack")


def working_type(
    dtype: np.dtype[Any], a: ArrayArgument, b: ArrayArgument, options: Options
) -> np.dtype[Any]:
    """One that the core has, and whose product converts to that of `dtype`."""
    if dtype.kind == "f":
        return np.promote_types(dtype, np.float32)
    if dtype.itemsize <= 4:
        return np.dtype(np.int32)
    largest = a.shape[-1]
    for factor in a, b:
        if factor.dtype.kind == "b":
            continue
        call = begin(options, factor.home)
        bounds = _core.extent(call, factor.source(call), None)
        largest *= int(max(map(abs, bounds))) if factor.size else 0
    if largest >= 2**53:
        raise NotImplementedError(f"the dtype {dtype} is not supported where a sum may reach 2**53")
    return np.dtype(np.float64)

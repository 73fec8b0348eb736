from typing import Any

import numpy as np

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack, begin
from ._element import as_element, bfloat_bits
from ._meaning import is_tensor
from ._operand import ArrayArgument
from ._output import deliver, empty_like

REALS = int, float, np.bool, np.integer, np.floating


@holds_arrays()
def compact(a: Any, drop: float = 0, **options: Unpack[Options]) -> Any:
    """The elements that differ from `drop`, in C order: `a[a != drop]`.

    NaN drops every NaN, and what a masked array hides is dropped too.
    """
    values = ArrayArgument(a, "a")
    values.require_numbers()
    if not isinstance(drop, REALS):
        raise TypeError(f"drop must be a real number, not {type(drop).__name__}")
    call, is_bfloat = begin(options, values.home), values.is_bfloat
    if values.hidden is not None:
        values.use(values.host("a mask")[~values.hidden])
    dtype = values.dtype if values.dtype.kind == "b" else values.source_dtype
    if isinstance(values.data, _core.Foreign):
        kept = empty_like(values, (values.size,), dtype)
    else:
        kept = ArrayArgument(np.empty(values.size, dtype), "out")
    size = _core.compact(
        call, values.source(call), kept.data, as_dropped(drop, values.dtype, is_bfloat)
    )

    given = values.given
    if not isinstance(kept.data, np.ndarray):
        front = kept.given[:size]
        return front.to(given.dtype) if is_tensor(given) else front.astype(given.dtype, copy=False)
    kept.data.resize(size, refcheck=False)
    if is_bfloat and is_tensor(given):
        return given.new_tensor(kept.data)
    narrowed = kept.data.astype(given.dtype if is_bfloat else values.dtype, copy=False)
    return deliver(narrowed, None, values)


def as_dropped(drop: Any, dtype: np.dtype[Any], is_bfloat: bool) -> float | None:
    """None if no element can equal it."""
    if drop == 0:
        return 0
    try:
        element = as_element(drop, dtype, "drop")
        if is_bfloat:
            bits = bfloat_bits(element.reshape(1), "drop").astype(np.uint32) << 16
            return float(bits.view(np.float32)[0])
    except (OverflowError, ValueError):
        return None
    return element.item() + 0 if element == drop or drop != drop else None

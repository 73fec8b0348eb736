from typing import Any

import numpy as np

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack, begin
from ._element import as_element
from ._operand import ArrayArgument, empty_like


@holds_arrays()
def compact(a: Any, drop: float = 0, **options: Unpack[Options]) -> Any:
    """The elements that differ from `drop`, in C order: `a[a != drop]`.

    NaN drops every NaN, and what a masked array hides is dropped too.
    """
    values = ArrayArgument(a, "a")
    values.require_numbers()
    if not isinstance(drop, int | float | np.bool | np.integer | np.floating):
        raise TypeError(f"drop must be a real number, not {type(drop).__name__}")
    call = begin(options, values.home)
    values.make_true_one(call)
    if values.hidden is not None:
        values.use(values.host("a mask")[~values.hidden])
    data = values.numbers()
    if isinstance(data, _core.Foreign):
        kept = empty_like(values, (values.size,), values.dtype)
    else:
        dtype = data.dtype if isinstance(data, np.ndarray) else values.dtype
        kept = ArrayArgument(np.empty(values.size, dtype), "out")
    _core.pad(call, data, kept.data, [(values.size, 0, 0)], "constant", 0)

    try:
        element = as_element(drop, values.dtype, "drop")
        can_occur = element == drop or drop != drop
    except (OverflowError, ValueError):
        can_occur = False
    size = _core.compact(call, kept.data, element.item() + 0) if can_occur else values.size
    if not isinstance(kept.data, np.ndarray):
        return kept.given[:size]
    kept.data.resize(size, refcheck=False)
    return kept.data.astype(values.dtype, copy=False)

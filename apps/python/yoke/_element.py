"""Converts a value to an array's type. numpy's own casts would wrap it or cut it short."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_element(value: Any, dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    """A float type may round the value, though not to infinity. Any other must hold it exactly."""
    if isinstance(value, np.ndarray):
        value = value[()]
    if isinstance(value, np.generic) and value.dtype.kind in "buifc":
        value = value.item()
    refusal = f"{name} is {value!r}, which {dtype} cannot hold"
    if isinstance(value, complex) and dtype.kind != "c":
        if value.imag:
            raise ValueError(refusal)
        value = value.real
    try:
        with np.errstate(over="raise"):
            element = np.array(math.trunc(value) if dtype.kind in "ui" else value, dtype)
    except (OverflowError, FloatingPointError):
        raise OverflowError(refusal) from None
    if dtype.kind in "bui":
        is_changed = element.item() != value
    elif dtype.kind in "SU":
        is_changed = element != np.array(value, dtype.kind)
    else:
        is_time = isinstance(value, np.datetime64 | np.timedelta64) and not np.isnat(value)
        is_changed = is_time and element != value
    if is_changed:
        raise ValueError(refusal)
    return element


def bfloat_bits(values: NDArray[np.float32], name: str) -> NDArray[np.uint16]:
    """Those of the nearest bfloat16s, with ties to even."""
    bits = values.view(np.uint32)
    rounded = np.where(np.isnan(values), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    if (np.isfinite(values) & (rounded & 0x7FFF == 0x7F80)).any():
        raise OverflowError(f"{name} is more than bfloat16 can hold")
    return rounded.astype(np.uint16)

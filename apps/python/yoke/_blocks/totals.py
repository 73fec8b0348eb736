"""Totals of blocks. Those of integers are exact, and only a final one that does not fit fails."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def total_of(add_up: Callable[[Any], Any], amounts: Any) -> NDArray[Any]:
    """What `add_up` makes of one block's amounts, in Python's integers if 64 bits are too few."""
    try:
        return np.asarray(add_up(amounts))
    except OverflowError:
        high, low = (np.asarray(add_up(x)).astype(object) for x in divmod(amounts, 1 << 32))
        return np.asarray(high * (1 << 32) + low, object)


def add(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    if a.dtype.kind == "f":
        with np.errstate(all="ignore"):
            return np.asarray(a + b)
    if a.dtype != b.dtype or a.dtype == object or max(map(magnitude, (a, b))) >= 1 << 62:
        return np.asarray(a.astype(object) + b.astype(object), object)
    return np.asarray(a + b)


def magnitude(total: NDArray[Any]) -> int:
    return max(-int(total.min(initial=0)), int(total.max(initial=0)))


def narrowed(total: NDArray[Any], dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        if int(total.min(initial=0)) < limits.min or int(total.max(initial=0)) > limits.max:
            raise OverflowError(f"{name} does not fit in {dtype}")
    return total.astype(dtype, copy=False)

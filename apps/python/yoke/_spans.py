"""Which elements of a contiguous array an index may touch, so that no others move."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Each span is a copy of its own. With more, one that covers them all is taken.
MOST_SPANS = 64


def spans(whole: NDArray[Any], view: NDArray[Any], index: Any) -> list[range]:
    """The elements of `whole` under those rows of its `view` that the index has."""
    if view.size == 0:
        return []
    origin = 0 if view is whole else (view.ctypes.data - whole.ctypes.data) // whole.itemsize
    steps = [stride // whole.itemsize for stride in view.strides]
    reaches = [step * (length - 1) for step, length in zip(steps[1:], view.shape[1:], strict=True)]
    low = origin + sum(each for each in reaches if each < 0)
    high = origin + sum(each for each in reaches if each > 0) + 1
    if view.ndim == 0:
        return [range(low, high)]
    ends = (sorted([first * steps[0], last * steps[0]]) for first, last in rows(len(view), index))
    return [range(low + first, high + last) for first, last in ends]


def rows(count: int, index: Any) -> list[tuple[int, int]]:
    """The first and the last of each run of them. An index that numpy will refuse may give any."""
    parts = index if isinstance(index, tuple) else (index,)
    first = next((each for each in parts if each is not None), ...)
    if isinstance(first, slice):
        taken = range(count)[first]
        if len(taken) > MOST_SPANS or (taken and abs(taken.step) == 1):
            return [(taken[0], taken[-1])]
        return [(row, row) for row in taken]
    chosen = np.asarray(first)
    if chosen.dtype.kind == "b" and chosen.shape[:1] == (count,):
        chosen = np.flatnonzero(chosen.any(tuple(range(1, chosen.ndim))))
    if chosen.dtype.kind not in "iu":
        return [(0, count - 1)]
    chosen = chosen.astype(np.intp).ravel() % count
    if len(chosen) > MOST_SPANS:
        return [(int(chosen.min()), int(chosen.max()))]
    return [(row, row) for row in chosen.tolist()]

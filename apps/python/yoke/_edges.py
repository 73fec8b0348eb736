"""A histogram's edges: numpy's, except where float64 is too coarse for 64-bit integers."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A double holds every whole number below 2 to this power. numpy's longdouble holds all of 64 bits.
EXACT_BITS = 53


def is_wide(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "ui" and dtype.itemsize == 8


def bin_edges(samples: NDArray[Any], bins: Any, range: Any) -> NDArray[Any]:
    """`samples` need only be those that decide the edges."""
    if np.ndim(bins) != 0:
        edges = np.histogram_bin_edges(samples, bins, range)
        if edges.dtype == np.float64 and isinstance(bins, list | tuple):
            exact = np.array(bins, np.longdouble)  # numpy rounds a list's integers beside a float.
            return edges if np.array_equal(edges, exact, equal_nan=True) else exact
        return edges
    if not is_wide(samples.dtype) or (range is None and not samples.size):
        return np.histogram_bin_edges(samples, bins, range)
    lo, hi = map(np.longdouble, (samples.min(), samples.max()) if range is None else range)
    if not 2**EXACT_BITS <= max(-lo, hi) <= 2.0**64:
        return np.histogram_bin_edges(samples, bins, range)

    try:
        edges = np.histogram_bin_edges(samples, bins, range)
    except ValueError:
        # Floats cannot cut the range so finely. Integers can, down to a width of 1.
        if isinstance(bins, str) or bins < 1 or (range is not None and hi - lo < bins):
            raise
        return whole_edges(lo, max(hi, lo + bins), bins)
    if range is not None:
        return edges if (edges[0], edges[-1]) == (lo, hi) else whole_edges(lo, hi, len(edges) - 1)
    if edges[0] > lo:
        edges[0] = np.nextafter(edges[0], -np.inf)
    if edges[-1] < hi:
        edges[-1] = np.nextafter(edges[-1], np.inf)
    return edges


def joint_edges(
    samples: NDArray[Any], common: np.dtype[Any], bins: Any, range: Any, name: str
) -> NDArray[Any]:
    """Those of one axis of `numpy.histogramdd`, which first brings all to a `common` type."""
    if np.ndim(bins) > 1:
        raise ValueError(f"{name} must be a number of bins, or a row of edges")
    if np.ndim(bins) == 1:
        return bin_edges(samples, bins, None)
    if bins < 1:
        raise ValueError(f"{name} must be 1 or more, and it is {bins}")
    try:
        count = operator.index(bins)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, and it is {bins}") from None
    own = samples.astype(np.uint8 if common.kind == "b" else common)
    lo, hi = range if range is not None else own if own.size else (0, 1)
    if not (-np.inf < lo <= hi < np.inf):
        whose = "the samples' own range" if range is None else "the range"
        raise ValueError(f"{whose}, [{lo}, {hi}], must be finite and ascend")
    if is_wide(samples.dtype) and max(-float(lo), float(hi)) >= 2**EXACT_BITS:
        return bin_edges(samples, count, range)
    if lo == hi:
        lo, hi = lo - 0.5, hi + 0.5
    return np.linspace(lo, hi, count + 1)


def whole_edges(lo: np.longdouble, hi: np.longdouble, bins: int) -> NDArray[Any]:
    """Equal bins for the integers from `lo` to `hi`, with each edge rounded up to an integer."""
    first, last = int(np.ceil(lo)), int(np.floor(hi))
    step, rest = divmod(last - first, int(bins))
    places = np.arange(int(bins) + 1, dtype=object)
    edges = first + places * step - places * -rest // int(bins)
    holding = (
        t for t in (np.int64, np.uint64) if np.iinfo(t).min <= first < last <= np.iinfo(t).max
    )
    return np.array(edges, next(holding, np.longdouble))


def for_the_core(edges: NDArray[Any], samples: np.dtype[Any]) -> NDArray[Any]:
    """Edges that sort such samples as `edges` do: float64, or else the bytes of long doubles."""
    if len(edges) < 2:
        raise ValueError("bins must have at least two edges")
    near = np.array(edges, np.float64)
    if edges.dtype == np.float64 or edges.dtype.itemsize < 8:
        return near
    exact = np.array(edges, np.longdouble)
    if is_wide(samples):
        return exact.view(np.uint8)
    # These samples are all doubles, so an edge can move inward to the next double.
    np.nextafter(near, np.inf, out=near, where=near < exact)
    if near[-1] > exact[-1]:
        near[-1] = np.nextafter(near[-1], -np.inf)
    if near[-2] > near[-1] and exact[-2] <= exact[-1]:
        raise ValueError("the last bin is too narrow to hold a float64")
    return near

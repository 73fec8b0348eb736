"""Histograms of one axis or more, and bincount."""

from __future__ import annotations  # Or each call would evaluate those of its inner function.

import operator
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack
from ._counting import Counting, added, require_totals
from ._edges import bin_edges, for_the_core, is_wide, joint_edges
from ._meaning import classes
from ._operand import ArrayArgument, Source, small

MOST_BINS = 1 << 24


@holds_arrays()
def histogram(
    a: Any,
    bins: int | str | Sequence[float] | NDArray[Any] = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: Any = None,
    *,
    mask: Any = None,
    axis: int | Sequence[int] | None = None,
    add_to: NDArray[Any] | None = None,
    **options: Unpack[Options],
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The counts and the edges, as `numpy.histogram` gives them, but no sample is rounded.

    Only the samples whose `mask` is not 0 are counted, and not those that a masked array hides.
    The mask broadcasts by numpy's rules. Integer weights give exact sums of 64 bits. A list of
    weights, or weights with one more axis in front, gives a histogram for each in one pass.
    `axis` names the axes to count over, as in `sum`. Each index of the others gets a histogram,
    on shared edges: `axis=(0, 1)` gives one for each channel of an image.
    The counts are added to `add_to`, which is then returned in their place.
    """
    samples = ArrayArgument(a, "a")
    are_even = type(bins) is int and 0 < bins <= MOST_BINS and samples.dtype.char != "e"
    counting = Counting([samples], weights, mask, axis, options)
    source = samples.source(counting.call)
    if add_to is not None:
        has_edges = not isinstance(bins, str) and np.ndim(small(bins, "bins")) != 0
        require_totals(add_to, density, has_edges or (range is not None and type(bins) is not str))

    edges: Any = None
    extent = None
    if are_even and range is None and is_wide(samples.dtype):
        extent = counting.extent(source)  # Only this tells whether float64 can serve.
        are_even = _core.is_plain_range(extent)
        range = extent if are_even else None
    wanted: Any = bins
    # Otherwise the core's edges are numpy's.
    if not (are_even and (range is None or _core.is_plain_range(range))):
        bins, range = small(bins, "bins"), small(range, "range")
        if isinstance(bins, str) and counting.weighs:
            raise TypeError("bins cannot be estimated where there are weights")
        if isinstance(bins, int | np.integer) and bins > MOST_BINS:
            raise ValueError(f"the number of bins must be from 1 to {MOST_BINS}")
        if extent is None and range is None and not isinstance(bins, str) and np.ndim(bins) == 0:
            extent = counting.extent(source)
        edges = bin_edges(deciding_samples(samples, counting.keep, bins, extent), bins, range)
        wanted, range = for_the_core(edges, samples.dtype), None

    def fill(weighs: list[Source]) -> NDArray[Any]:
        nonlocal edges
        chosen = counting.samples([source], weighs)
        totals, (found,) = _core.histogram(counting.call, chosen, [(wanted, range)], False, False)
        edges = found if edges is None else edges
        return totals

    counts = counting.totals(fill, as_floats="" if add_to is None else "f")
    if density:
        return densities(counts, [edges]), edges
    return added(counts, add_to), edges


@holds_arrays()
def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Any = None,
    *,
    mask: Any = None,
    axis: int | Sequence[int] | None = None,
    add_to: NDArray[Any] | None = None,
    **options: Unpack[Options],
) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    """The counts of points, and each axis's edges, as `numpy.histogramdd` gives them.

    `sample` has a row for each point, or is a sequence of an array for each coordinate. Those may
    have any one shape, and differ in type. The rest is as in `histogram`.
    """
    columns = coordinates(sample)
    if not columns:
        raise ValueError("sample must have at least one coordinate")
    counting = Counting(columns, weights, mask, axis, options)
    return count_points(counting, columns, bins, range, density, add_to)


@holds_arrays()
def histogram2d(
    x: Any,
    y: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Any = None,
    *,
    mask: Any = None,
    axis: int | Sequence[int] | None = None,
    add_to: NDArray[Any] | None = None,
    **options: Unpack[Options],
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The counts of points, and the edges along x and y, as `numpy.histogram2d` gives them.

    `x` and `y` may have any one shape, and differ in type. The rest is as in `histogram`.
    """
    columns = [ArrayArgument(x, "x"), ArrayArgument(y, "y")]
    bins = small(bins, "bins")
    if not is_scalar(bins) and len(bins) > 2:
        bins = [bins, bins]
    counting = Counting(columns, weights, mask, axis, options)
    counts, (x_edges, y_edges) = count_points(counting, columns, bins, range, density, add_to)
    return counts, x_edges, y_edges


@holds_arrays()
def bincount(
    x: Any,
    /,
    weights: Any = None,
    minlength: int = 0,
    *,
    mask: Any = None,
    add_to: NDArray[Any] | None = None,
    **options: Unpack[Options],
) -> NDArray[Any]:
    """How often each integer from 0 up occurs, as `numpy.bincount` gives it.

    `weights`, `mask` and `add_to` are as in `histogram`, but sums of weights are float64.
    """
    samples = ArrayArgument(np.empty(0, np.intp) if type(x) in (list, tuple) and not x else x, "x")
    if samples.dtype.kind not in "bui":
        raise TypeError(f"x has the dtype {samples.dtype}, and bincount needs integers")
    if len(samples.shape) != 1:
        raise ValueError(f"x must have one axis, and it has {len(samples.shape)}")
    bins = operator.index(small(minlength, "minlength"))
    if bins < 0:
        raise ValueError("minlength must not be negative")
    counting = Counting([samples], weights, mask, None, options)
    source = samples.source(counting.call)
    if add_to is not None:
        require_totals(add_to)
        if add_to.ndim:
            bins = max(bins, int(max(counting.extent(source)[1], -1)) + 1)
            if add_to.shape[-1] < bins:
                raise ValueError(f"add_to has {add_to.shape[-1]} bins, and {bins} are needed")
            bins = add_to.shape[-1]

    def fill(weighs: list[Source]) -> NDArray[Any]:
        chosen = counting.samples([source], weighs)
        return _core.bincount(counting.call, chosen, min(bins, 2**64 - 1))

    return added(counting.totals(fill, as_floats="buif"), add_to)


def coordinates(sample: Any) -> list[ArrayArgument]:
    if isinstance(sample, classes("pandas", "DataFrame")):  # Its columns may differ in type.
        sample = [column for _, column in cast(Any, sample).items()]
    if not hasattr(sample, "shape") and not (len(sample) and np.isscalar(sample[0])):
        return [ArrayArgument(each, "sample") for each in sample]
    points = ArrayArgument(np.asarray(sample) if type(sample) is np.matrix else sample, "sample")
    if len(points.shape) > 2:
        raise ValueError("sample must have a row for each point, or be a sequence of arrays")
    if len(points.shape) < 2:
        return [points]
    columns = [ArrayArgument(points.given[:, index], "sample") for index in range(points.shape[1])]
    for column in columns:
        column.labels, column.home = points.labels and points.labels[:1], points.home
    return columns


def count_points(
    counting: Counting,
    columns: list[ArrayArgument],
    bins: Any,
    ranges: Any,
    density: bool | None,
    add_to: NDArray[Any] | None,
) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    bins, ranges = small(bins, "bins"), small(ranges, "range")
    bins = [bins] * len(columns) if is_scalar(bins) else bins
    ranges = [None] * len(columns) if ranges is None else ranges
    if len(bins) != len(columns):
        raise ValueError(f"bins has {len(bins)} entries, for {len(columns)} coordinates")
    if len(ranges) != len(columns):
        raise ValueError(f"range has {len(ranges)} entries, for {len(columns)} coordinates")
    is_open = [ends is None and is_scalar(each) for each, ends in zip(bins, ranges, strict=True)]
    if add_to is not None:
        require_totals(add_to, density, not any(is_open))

    sources = [column.source(counting.call) for column in columns]
    axes: list[Any] = []
    edges: list[Any] = []
    for index, (column, count, ends) in enumerate(zip(columns, bins, ranges, strict=True)):
        if type(count) is int and 0 < count <= MOST_BINS and _core.is_plain_range(ends):
            edges.append(None)
            axes.append((count, ends))
            continue
        if is_scalar(count) and count > MOST_BINS:
            raise ValueError(f"the number of bins must be from 1 to {MOST_BINS}")
        extent = counting.extent(sources[index]) if is_open[index] else None
        deciding = deciding_samples(column, None, None, extent)
        common = np.result_type(*(each.dtype for each in columns))
        edges.append(joint_edges(deciding, common, count, ends, f"bins[{index}]"))
        axes.append((for_the_core(edges[-1], column.dtype), None))

    def fill(weighs: list[Source]) -> NDArray[Any]:
        chosen = counting.samples(sources, weighs)
        totals, found = _core.histogram(counting.call, chosen, axes, True, add_to is None)
        edges[:] = [own if made is None else made for own, made in zip(edges, found, strict=True)]
        return totals

    counts = counting.totals(fill, as_floats="buif")
    if add_to is not None:
        return added(counts, add_to), edges
    return densities(counts, edges) if density else counts, edges


def is_scalar(bins: Any) -> bool:
    return type(bins) is int or (not isinstance(bins, list | tuple) and np.ndim(bins) == 0)


def densities(counts: NDArray[Any], edges: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The last axes of `counts` are those of `edges`."""
    result = counts.astype(float)
    totals = result.sum(tuple(range(-len(edges), 0)), keepdims=True)
    for later, each in enumerate(reversed(edges)):
        result /= widths(each)[(..., *[None] * later)]
    result /= totals
    return result


def widths(edges: NDArray[Any]) -> NDArray[np.float64]:
    exact = edges if edges.dtype.kind == "f" else edges.astype(np.longdouble)
    gaps: NDArray[Any] = exact[1:] - exact[:-1]
    return gaps.astype(float, copy=False)


def deciding_samples(
    samples: ArrayArgument,
    keep: ArrayArgument | None,
    bins: Any,
    extent: tuple[float, float] | None,
) -> NDArray[Any]:
    """As few samples as give the edges that all would. `extent` is None if those don't need it."""
    dtype = np.dtype(np.uint8) if samples.dtype.kind == "b" else samples.dtype
    if isinstance(bins, str):
        values = samples.host(f"bins={bins!r}").astype(dtype, copy=False)
        return values[keep.host(f"bins={bins!r}") != 0] if keep else values
    return np.array([] if extent is None or extent[0] > extent[1] else extent, dtype)

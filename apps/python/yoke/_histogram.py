from __future__ import annotations  # Or each call would evaluate those of its inner function.

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack, begin
from ._edges import EXACT_BITS, bin_edges, for_the_core, is_wide
from ._meaning import bare, require_aligned
from ._operand import ArrayArgument, Data, home_of, packed

# Up to this many samples, a table with a place for each 16-bit value costs more than it saves.
FEW = 1 << 15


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
    **options: Unpack[Options],
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The counts and the edges, as `numpy.histogram` gives them, but no sample is rounded.

    Only the samples whose `mask` is not 0 are counted, and not those that a masked array hides.
    The mask broadcasts by numpy's rules. Integer weights give exact sums of 64 bits.
    `axis` names the axes to count over, as in `sum`. Each index of the others gets a histogram,
    on shared edges: `axis=(0, 1)` gives one for each channel of an image.
    """
    samples = ArrayArgument(a, "a")
    samples.require_numbers()
    weigh = None if weights is None else ArrayArgument(weights, "weights")
    if weigh and weigh.shape != samples.shape:
        raise ValueError("weights should have the same shape as a.")
    keep = combined_mask(mask, samples, weigh)
    call = begin(options, home_of(samples, weigh, keep))
    samples.make_true_one(call)
    if weigh:
        require_aligned(samples.labels, weigh.labels, "a and weights")
        weigh.make_true_one(call)
    shape, run = arrange([each for each in (samples, weigh, keep) if each], axis)
    groups = math.prod(shape)

    is_few = samples.size <= FEW and isinstance(samples.data, np.ndarray)
    widen = is_few and samples.dtype.itemsize == 2 and samples.dtype.kind != "f"
    data = samples.numbers(np.int32 if widen else None)
    flags = keep.numbers() if keep else None
    edges: NDArray[Any] | None = None
    are_even = type(bins) is int and 0 < bins < 1 << 63 and samples.dtype.char != "e"
    extent = None
    if are_even and range is None and is_wide(samples.dtype):
        extent = _core.extent(call, data, flags)  # Only this tells whether float64 can serve.
        are_even = is_plain(extent)
        range = extent if are_even else None
    wanted: Any = bins
    if not (are_even and is_plain(range)):  # Otherwise the core's edges are numpy's.
        bins, range = bare(bins, "bins"), bare(range, "range")
        if isinstance(bins, str) and weigh:
            raise TypeError("bins cannot be estimated where there are weights")
        if extent is None and range is None and not isinstance(bins, str) and np.ndim(bins) == 0:
            extent = _core.extent(call, data, flags)
        edges = bin_edges(deciding_samples(samples, keep, bins, extent), bins, range)
        wanted, range = for_the_core(edges, samples.dtype), None

    def count(amounts: Data | None) -> NDArray[Any]:
        nonlocal edges
        counts, found = _core.histogram(
            call, data, wanted, range, amounts, flags, groups or 1, run or 1
        )
        if edges is None:
            edges = found.astype(np.float32) if samples.dtype.char == "f" else found
        return counts[: groups * (len(edges) - 1)].reshape(*shape, len(edges) - 1)

    if not weigh:
        counts = count(None).view(np.intp)
    elif weigh.dtype.kind == "f":
        counts = count(weigh.numbers()).astype(np.promote_types(weigh.dtype, np.float32))
    else:
        counts = whole_sums(call, weigh, count)
    assert edges is not None
    if density:
        widths = np.diff(edges if edges.dtype.kind == "f" else edges.astype(np.longdouble)).astype(
            float
        )
        return counts / widths / counts.sum(-1, float, keepdims=True), edges
    return counts, edges


def whole_sums(
    call: _core.Call, weigh: ArrayArgument, count: Callable[[Data], NDArray[Any]]
) -> NDArray[Any]:
    """The exact sums of integer weights, though `count` adds in double."""
    dtype = np.dtype(np.uint64 if weigh.dtype.kind == "u" else np.int64)
    amounts, bits = weigh.numbers(), 8 * weigh.dtype.itemsize
    safe_bits = EXACT_BITS - weigh.size.bit_length()  # No sum of numbers this wide is rounded.
    may_cancel = weigh.dtype.kind == "i" and bits > safe_bits and weigh.size > 0
    if not may_cancel or max(map(abs, _core.extent(call, amounts, None))) < 2**safe_bits:
        sums = count(amounts)
        if sums.max(initial=0) < 2**EXACT_BITS:
            return sums.astype(dtype)

    # Add the weights a few bits at a time. The highest bits keep the sign.
    rest = packed(weigh.host("a sum of weights that may reach 2**53"), dtype)
    total: Any = 0
    for shift in range(0, bits, safe_bits):
        digits = rest if shift + safe_bits >= bits else rest & (2**safe_bits - 1)
        total += count(np.asarray(digits)).astype(np.int64).astype(object) << shift
        rest = rest >> safe_bits
    try:
        return np.array(total.tolist(), dtype).reshape(total.shape)
    except OverflowError:
        raise OverflowError(f"a sum of weights does not fit in {dtype}; give floats") from None


def is_plain(range: Any) -> bool:
    """Whether numpy takes the range as it is: not widened, refused, or in a type of its own."""
    if type(range) is not tuple or len(range) != 2:
        return range is None
    return {*map(type, range)} <= {int, float} and bool(-(2**52) < range[0] < range[1] < 2**52)


def combined_mask(
    mask: Any, samples: ArrayArgument, weigh: ArrayArgument | None
) -> ArrayArgument | None:
    """A byte for each sample, or None if all count."""
    if mask is None and samples.hidden is None and not weigh:
        return None
    keep = None if mask is None else ArrayArgument(mask, "mask")
    hidden = [each.hidden for each in (samples, weigh, keep) if each and each.hidden is not None]
    if keep:
        keep.require_numbers()
        require_aligned(samples.labels, keep.labels, "a and mask")
        if keep.labels is not None:
            bare(mask, "mask")  # A missing value says neither yes nor no.
        if keep.dtype.itemsize != 1:
            keep.use(keep.host(f"the dtype {keep.dtype}") != 0)
        if keep.shape != samples.shape:
            try:
                keep.use(np.broadcast_to(keep.host("broadcasting"), samples.shape))
            except ValueError:
                raise ValueError(
                    f"mask has the shape {keep.shape}, and a has {samples.shape}; it broadcasts "
                    "from the last axis, so for all channels give mask[..., None]"
                ) from None
    for each in hidden:
        keep = ArrayArgument(
            np.logical_and(keep.host("a masked array"), ~each) if keep else ~each, "mask"
        )
    return keep


def arrange(
    operands: list[ArrayArgument], axis: int | Sequence[int] | None
) -> tuple[list[int], int]:
    """Makes the axes that remain neighbours. Gives their lengths, and the step along the last."""
    shape = operands[0].shape
    if axis is None:
        if all(each.is_fortran for each in operands):
            for each in operands:
                each.transpose()
        return [], 1
    counted = normalize_axis_tuple(axis, len(shape), "axis")
    kept = [index for index in range(len(shape)) if index not in counted]
    lengths = [shape[index] for index in kept]
    if not kept or kept[-1] - kept[0] < len(kept):
        return lengths, math.prod(shape[kept[-1] + 1 :]) if kept else 1
    for each in operands:
        each.transpose([*kept, *sorted(counted)])
    return lengths, math.prod(shape[index] for index in counted)


def deciding_samples(
    samples: ArrayArgument,
    keep: ArrayArgument | None,
    bins: Any,
    extent: tuple[float, float] | None,
) -> NDArray[Any]:
    """As few samples as give the edges that all would. `extent` is None if those don't need it."""
    dtype = np.dtype(np.uint8) if samples.dtype.kind == "b" else samples.dtype
    if isinstance(bins, str):
        values = samples.host(f"bins={bins!r}").view(dtype)
        return values[keep.host(f"bins={bins!r}") != 0] if keep else values
    return np.array([] if extent is None or extent[0] > extent[1] else extent, dtype)

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from . import _core
from ._call import Options, Unpack, begin
from ._operand import Data, Operand, home_of

# Up to this many samples, a table with a place for each 16-bit value costs more than it saves.
FEW = 1 << 15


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
    """The counts and the edges, as `numpy.histogram` gives them.

    Only the samples whose `mask` is not 0 are counted, and not those that a masked array hides.
    The mask broadcasts by numpy's rules.
    `axis` names the axes to count over, as in `sum`. Each index of the others gets a histogram,
    on shared edges: `axis=(0, 1)` gives one for each channel of an image.
    """
    samples = Operand(a, "a")
    samples.require_numbers()
    weigh = None if weights is None else Operand(weights, "weights")
    if weigh and weigh.shape != samples.shape:
        raise ValueError("weights should have the same shape as a.")
    keep = combined_mask(mask, samples, weigh)
    call = begin(options, home_of(samples, weigh, keep))
    shape, run = arrange([each for each in (samples, weigh, keep) if each], axis)
    groups = math.prod(shape)

    is_few = samples.size <= FEW and isinstance(samples.data, np.ndarray)
    widen = is_few and samples.dtype.itemsize == 2 and samples.dtype.kind != "f"
    data = samples.numbers(np.int32 if widen else None)
    flags = keep.numbers() if keep else None
    edges = None
    if type(bins) is int and 0 < bins < 1 << 63 and is_plain(range) and samples.dtype.char != "e":
        wanted: int | NDArray[np.float64] = bins  # The core's edges are numpy's.
    else:
        if isinstance(bins, str) and weigh:
            raise TypeError("bins cannot be estimated where there are weights")
        stand_in = deciding_samples(call, samples, keep, data, flags, bins, range)
        edges = np.histogram_bin_edges(stand_in, bins, range)
        wanted, range = exact_edges(edges, samples), None

    amounts = weigh.numbers() if weigh else None
    counts, found = _core.histogram(
        call, data, wanted, range, amounts, flags, groups or 1, run or 1
    )
    if edges is None:
        edges = found.astype(np.float32) if samples.dtype.char == "f" else found
    counts = counts[: groups * (len(edges) - 1)].reshape(*shape, len(edges) - 1)
    if not weigh:
        counts = counts.view(np.intp)
    elif weigh.dtype.kind == "f":
        counts = counts.astype(weigh.dtype)
    else:
        whole = counts.astype(np.int64 if weigh.dtype.kind == "i" else np.uint64)
        counts = whole.astype(np.intp if weigh.dtype.kind == "b" else weigh.dtype)
    if density:
        widths = np.diff(edges).astype(float)
        return counts / widths / counts.sum(axis=-1, keepdims=True), edges
    return counts, edges


def is_plain(range: Any) -> bool:
    """Whether numpy takes the range as it is: not widened, refused, or in a type of its own."""
    if type(range) is not tuple or len(range) != 2:
        return range is None
    return {*map(type, range)} <= {int, float} and bool(-(2**52) < range[0] < range[1] < 2**52)


def combined_mask(mask: Any, samples: Operand, weigh: Operand | None) -> Operand | None:
    """A byte for each sample, or None if all count."""
    keep = None if mask is None else Operand(mask, "mask")
    hidden = [each.hidden for each in (samples, weigh, keep) if each and each.hidden is not None]
    if keep:
        keep.require_numbers()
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
        keep = Operand(
            np.logical_and(keep.host("a masked array"), ~each) if keep else ~each, "mask"
        )
    return keep


def arrange(operands: list[Operand], axis: int | Sequence[int] | None) -> tuple[list[int], int]:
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
    call: _core.Call,
    samples: Operand,
    keep: Operand | None,
    data: Data,
    flags: Data | None,
    bins: Any,
    range: Any,
) -> NDArray[Any]:
    """As few samples as give numpy the edges that all would.

    `data` and `flags` are `samples` and `keep` as the core takes them.
    """
    dtype = np.dtype(np.uint8) if samples.dtype.kind == "b" else samples.dtype
    if isinstance(bins, str):
        values = samples.host(f"bins={bins!r}").view(dtype)
        return values[keep.host(f"bins={bins!r}") != 0] if keep else values
    if range is not None or np.ndim(bins) != 0:
        return np.empty(0, dtype)
    least, greatest = _core.extent(call, data, flags)
    return np.array(
        [] if least > greatest else [least, greatest], dtype if dtype.kind == "f" else float
    )


def exact_edges(edges: NDArray[Any], samples: Operand) -> NDArray[np.float64]:
    if len(edges) < 2:
        raise ValueError("bins must have at least two edges")
    exact = np.ascontiguousarray(edges, np.float64)
    both_whole = edges.dtype.kind != "f" and samples.dtype.kind != "f"
    if both_whole and samples.dtype.itemsize == 8 and max(-exact[0], exact[-1]) >= 2.0**53:
        raise NotImplementedError("bins with integer edges from 2**53 up are not supported")
    return exact

"""What the histograms and percentiles share: weights, a mask, groups, and totals to add to."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from . import _core
from ._call import Options, begin
from ._edges import EXACT_BITS
from ._meaning import LISTS, PLAIN_ARRAYS, bare, require_aligned
from ._operand import ArrayArgument, Source, home_of

MOST_WEIGHTS = 16  # In one run.
MOST_COUNTS = 1 << 28

# It adds what a selection chooses to the totals.
Fill = Callable[[_core.Selection, NDArray[Any]], object]


class Counting:
    """The arrays of one call. Their axes may be put in another order, the same for all."""

    __slots__ = ("call", "flags", "groups", "is_stacked", "keep", "shape", "weighs")

    def __init__(
        self,
        columns: list[ArrayArgument],
        weights: Any,
        mask: Any,
        axis: int | Sequence[int] | None,
        options: Options,
    ) -> None:
        samples = columns[0]
        for column in columns:
            column.require_numbers()
            if column.shape != samples.shape:
                raise ValueError(f"{samples.name} and {column.name} must have the same shape")
        self.weighs, self.is_stacked = (
            ([], False) if weights is None else split_weights(weights, samples)
        )
        operands = columns + self.weighs
        has_hidden = False
        for each in operands:
            has_hidden |= each.hidden is not None
            if each.labels and each is not samples:
                require_aligned(samples.labels, each.labels, f"{samples.name} and {each.name}")
        self.keep = combined_mask(mask, operands) if mask is not None or has_hidden else None
        if self.keep:
            operands.append(self.keep)
        self.call = begin(options, home_of(*operands))
        self.shape, run = arrange(operands, axis)
        self.groups = math.prod(self.shape) or 1, run or 1
        self.flags = self.keep.bits() if self.keep else None

    def select(self, weights: list[Source]) -> _core.Selection:
        return _core.Selection(weights, self.flags, self.groups)

    def extent(self, source: Source) -> tuple[float, float]:
        """The least is above the greatest if no sample counts."""
        return _core.extent(self.call, source, self.flags)

    def totals(self, bins: tuple[int, ...], fill: Fill, as_floats: str = "") -> NDArray[Any]:
        """The counts, or the sums of the weights. Those of the kinds `as_floats` stay float64."""
        if not self.weighs:
            return self._count([], bins, fill)[0, ...]
        if not self.is_stacked:
            own = self._count([self.weighs[0].source(self.call)], bins, fill)[0, ...]
            return self._typed(self.weighs[0], own, bins, fill, as_floats)
        sums: list[NDArray[Any]] = []
        for first in range(0, len(self.weighs), MOST_WEIGHTS):
            some = self.weighs[first : first + MOST_WEIGHTS]
            sums += list(self._count([each.source(self.call) for each in some], bins, fill))
        pairs = zip(self.weighs, sums, strict=True)
        return np.array(of_one_sign([self._typed(*each, bins, fill, as_floats) for each in pairs]))

    def _count(self, weights: list[Source], bins: tuple[int, ...], fill: Fill) -> NDArray[Any]:
        planes = len(weights) or 1
        require_room(planes, [*self.shape, *bins])
        has_groups = 0 not in self.shape
        shape = self.shape if has_groups else [1]
        totals = np.zeros((planes, *shape, *bins), np.float64 if weights else np.intp)
        fill(self.select(weights), totals)
        return totals if has_groups else totals[:, :0].reshape(planes, *self.shape, *bins)

    def _typed(
        self,
        weigh: ArrayArgument,
        sums: NDArray[Any],
        bins: tuple[int, ...],
        fill: Fill,
        as_floats: str,
    ) -> NDArray[Any]:
        """The sums in the weights' own kind, of which `sums` were added in double."""
        if weigh.dtype.kind in as_floats:
            return sums
        if weigh.dtype.kind == "f":
            return sums.astype(weigh.source_dtype, copy=False)
        dtype = np.dtype(np.uint64 if weigh.dtype.kind == "u" else np.int64)
        bits = 8 * weigh.dtype.itemsize
        safe_bits = EXACT_BITS - weigh.size.bit_length()  # No sum of numbers this wide is rounded.
        is_exact = sums.max(initial=0) < 2**EXACT_BITS
        if is_exact and weigh.dtype.kind == "i" and bits > safe_bits and weigh.size:
            extent = _core.extent(
                self.call, weigh.source(self.call), None
            )  # Large ones may have cancelled.
            is_exact = max(map(abs, extent)) < 2**safe_bits
        if is_exact:
            return sums.astype(dtype)

        # Add the weights a few bits at a time. The highest bits keep the sign.
        rest = weigh.host("a sum of weights that may reach 2**53").astype(dtype)
        total: Any = 0
        for shift in range(0, bits, safe_bits):
            digits = rest if shift + safe_bits >= bits else rest & (2**safe_bits - 1)
            part = self._count([np.asarray(digits)], bins, fill)[0]
            total += part.astype(np.int64).astype(object) << shift
            rest = rest >> safe_bits
        try:
            return np.array(total.tolist(), dtype).reshape(total.shape)
        except OverflowError:
            raise OverflowError(f"a sum of weights does not fit in {dtype}; give floats") from None


def of_one_sign(arrays: list[Any]) -> list[Any]:
    """numpy would bring signed integers and uint64 to float64. This brings them to int64."""
    if {each.dtype.kind for each in arrays} - {"b"} != {"i", "u"}:
        return arrays
    if any(each.size and each.max() >= 2**63 for each in arrays if each.dtype.kind == "u"):
        raise OverflowError("beside signed weights, unsigned ones must fit in int64; give floats")
    return [each.astype(np.int64, copy=False) for each in arrays]


def require_room(planes: int, shape: list[int]) -> None:
    if planes * math.prod([length or 1 for length in shape] if 0 in shape else shape) > MOST_COUNTS:
        sizes = " by ".join(map(str, shape))
        raise ValueError(f"{sizes} bins are more than the {MOST_COUNTS} that one run can hold")


def split_weights(weights: Any, samples: ArrayArgument) -> tuple[list[ArrayArgument], bool]:
    """Each set of weights, and whether they came with an axis of their own."""
    is_list = isinstance(weights, LISTS) and samples.shape and weights
    is_stacked = is_list and all(getattr(each, "shape", None) == samples.shape for each in weights)
    home = None
    if not is_stacked:
        weigh = ArrayArgument(weights, "weights")
        weigh.require_numbers()
        if weigh.shape == samples.shape:
            return [weigh], False
        if not samples.shape or weigh.shape[1:] != samples.shape or not weigh.shape[0]:
            raise ValueError(f"weights should have the same shape as {samples.name}.")
        require_aligned(samples.labels, weigh.labels, f"{samples.name} and weights")
        weights, home = [weigh.given[index] for index in range(weigh.shape[0])], weigh.home
    weighs = [ArrayArgument(each, "weights") for each in weights]
    for each in weighs:
        each.require_numbers()
        each.home = each.home or home
    if any(each.hidden is not None for each in weighs):
        raise TypeError("where there are several sets of weights, none can have masked values")
    return weighs, True


def combined_mask(mask: Any, operands: list[ArrayArgument]) -> ArrayArgument | None:
    """A byte for each sample, or None if all count."""
    hidden = [each.hidden for each in operands if each.hidden is not None]
    keep = None
    if mask is not None:
        samples, keep = operands[0], ArrayArgument(mask, "mask")
        hidden += [] if keep.hidden is None else [keep.hidden]
        keep.require_numbers()
        if keep.labels is not None:
            require_aligned(samples.labels, keep.labels, f"{samples.name} and mask")
            bare(mask, "mask")  # A missing value says neither yes nor no.
        if keep.dtype.itemsize != 1 and isinstance(keep.data, _core.Foreign):
            keep = ArrayArgument(keep.given != 0, "mask")
        elif keep.dtype.itemsize != 1:
            keep.use(keep.host("a mask") != 0)
        try:
            if keep.shape != samples.shape:
                keep.broadcast(samples.shape)
        except ValueError:
            raise ValueError(
                f"mask has the shape {keep.shape}, and {samples.name} has {samples.shape}; it "
                "broadcasts from the last axis, so for all channels give mask[..., None]"
            ) from None
    for each in hidden:
        shown = np.logical_and(keep.host("a masked array"), ~each) if keep else ~each
        keep = ArrayArgument(shown, "mask")
    return keep


def arrange(
    operands: list[ArrayArgument], axis: int | Sequence[int] | None
) -> tuple[list[int], int]:
    """Makes the axes that remain neighbours. Gives their lengths, and the step along the last."""
    shape = operands[0].shape
    if axis is None:
        if order := operands[0].memory_order():
            for each in operands:
                each.transpose(order)
        return [], 1
    counted = normalize_axis_tuple(axis, len(shape), "axis")
    kept = [index for index in range(len(shape)) if index not in counted]
    lengths = [shape[index] for index in kept]
    if not kept or kept[-1] - kept[0] < len(kept):
        return lengths, math.prod(shape[kept[-1] + 1 :]) if kept else 1
    for each in operands:
        each.transpose([*kept, *sorted(counted)])
    return lengths, math.prod(shape[index] for index in counted)


def require_totals(add_to: Any, density: bool | None = None, fixed_bins: bool = True) -> None:
    """What can be known of add_to before the count."""
    if type(add_to) not in PLAIN_ARRAYS or not add_to.flags.writeable:
        raise TypeError("add_to must be a plain numpy array that can be written")
    if density:
        raise ValueError("densities cannot be added up, so add_to does not go with density")
    if not fixed_bins:
        raise ValueError("add_to needs bins that do not depend on the data: give edges or a range")


def added(totals: NDArray[Any], add_to: NDArray[Any] | None) -> NDArray[Any]:
    """add_to changes only once the count is complete, and only if every sum fits."""
    if add_to is None:
        return totals
    if add_to.shape != totals.shape:
        raise ValueError(f"add_to has the shape {add_to.shape}, and the result has {totals.shape}")
    if add_to.dtype.kind in "iu" and totals.dtype.kind in "iu":
        limits = np.iinfo(add_to.dtype)
        least = int(add_to.min(initial=0)) + int(totals.min(initial=0))
        greatest = int(add_to.max(initial=0)) + int(totals.max(initial=0))
        if least < limits.min or greatest > limits.max:
            exact = add_to.astype(object) + totals.astype(object)
            if exact.min() < limits.min or exact.max() > limits.max:
                raise OverflowError(f"a total does not fit add_to's dtype, {add_to.dtype}")
        totals = totals.astype(add_to.dtype, copy=False)
    elif add_to.dtype.kind != "f" or not (totals.dtype.kind == "f" or add_to.itemsize >= 8):
        raise TypeError(f"add_to has the dtype {add_to.dtype}, which cannot hold {totals.dtype}")
    elif add_to.itemsize < 8:
        wide = add_to + totals.astype(np.float64, copy=False)
        if (np.isfinite(wide) & (np.abs(wide) > np.finfo(add_to.dtype).max)).any():
            raise OverflowError(f"a total does not fit add_to's dtype, {add_to.dtype}")
    add_to += totals
    return add_to

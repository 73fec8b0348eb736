from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack, begin
from ._element import as_element
from ._meaning import bare
from ._operand import ArrayArgument, deliver, home_of, output

MODES = ("constant", "edge", "reflect", "symmetric", "wrap", "empty")


@holds_arrays(makes=True)
def pad(
    array: Any,
    pad_width: ArrayLike | dict[int, int | tuple[int, int]],
    mode: str = "constant",
    *,
    constant_values: ArrayLike | None = None,
    reflect_type: str | None = None,
    out: Any = None,
    **options: Unpack[Options],
) -> Any:
    """A padded copy, as `numpy.pad` gives it.

    The modes are constant, edge, reflect, symmetric, wrap and empty. The result goes into `out`, or
    else into a new array of the same kind. A masked array's mask is padded with it. A constant
    that the array's type cannot hold is refused.
    """
    if mode not in MODES:
        raise NotImplementedError(
            f"mode={mode!r} is not supported; the modes are {', '.join(MODES)}"
        )
    if constant_values is not None and mode != "constant":
        raise ValueError(f"constant_values does not go with mode={mode!r}")
    if reflect_type is not None and mode not in ("reflect", "symmetric"):
        raise ValueError(f"reflect_type does not go with mode={mode!r}")
    if reflect_type not in (None, "even"):
        raise NotImplementedError(f"reflect_type={reflect_type!r} is not supported")
    mode = "constant" if mode == "empty" else mode

    source = ArrayArgument(array, "array")
    widths = width_pairs(pad_width, len(source.shape))
    fills = np.zeros((1, 1), source.dtype)
    if constant_values is not None and widths:
        fills = np.empty((len(widths), 2), source.dtype)
        given = bare(constant_values, "constant_values")
        # As objects, the items of a list are not converted to one common type.
        given = np.asarray(given, object if isinstance(given, list | tuple) else None)
        pairs = as_pairs(given, len(widths), "constant_values")
        for side in np.ndindex(fills.shape):
            fills[side] = as_element(pairs[side], source.dtype, "constant_values")
    axes = [(length, *pair) for length, pair in zip(source.shape, widths, strict=True)]
    flipped = source.is_fortran and out is None
    if flipped:
        source.transpose()
        axes.reverse()

    data = source.bits()
    target = output(out, tuple(sum(axis) for axis in axes), source.dtype, source)
    bits = fills.view(f"u{fills.itemsize}")
    call = begin(options, home_of(source, target))
    _core.pad(call, data, target.bits(), axes or [(1, 0, 0)], mode, int(bits[0, 0]))

    result = target.given.T if flipped else target.given
    if (bits != bits[0, 0]).any():
        target.host("more than one of constant_values")
        fill_sides(result, widths, fills)
    result = deliver(result, out)
    array = source.given
    if isinstance(array, np.ma.MaskedArray):
        hidden = np.pad(np.ma.getmaskarray(array), widths, mode) if widths else array.mask  # type: ignore[call-overload]
        return np.ma.MaskedArray(result, hidden, fill_value=array.fill_value)
    return result


def as_pairs(values: NDArray[Any], axes: int, name: str) -> NDArray[Any]:
    try:
        return np.broadcast_to(values, (axes, 2))
    except ValueError:
        raise ValueError(f"{name} has the shape {values.shape}, for {axes} axes") from None


def width_pairs(pad_width: Any, axes: int) -> list[list[int]]:
    if isinstance(pad_width, dict):
        pairs = [[0, 0]] * axes
        for axis, width in pad_width.items():
            pairs[normalize_axis_index(axis, axes, "pad_width")] = width_pairs(width, 1)[0]
        return pairs
    widths = np.asarray(bare(pad_width, "pad_width"))
    if widths.size and widths.dtype.kind not in "iu":
        raise TypeError("pad_width must be of integral type")
    if (widths < 0).any():
        raise ValueError("pad_width cannot be negative")
    return as_pairs(widths, axes, "pad_width").tolist() if axes else []


def fill_sides(padded: Any, widths: list[list[int]], fills: NDArray[Any]) -> None:
    """Where two sides meet, that of the later axis wins."""
    for axis, (before, after) in enumerate(widths):
        earlier = (slice(None),) * axis
        padded[(*earlier, slice(before))] = fills[axis, 0]
        padded[(*earlier, slice(padded.shape[axis] - after, None))] = fills[axis, 1]

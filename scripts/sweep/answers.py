"""The right result of a call. numpy computes it for one period, and the rest follows from that."""

import math
from typing import Any

import numpy as np

from .calls import Call
from .data import Arrays, apply, in_slices
from .libraries import Numpy, native

# A peer may add in float32, and may put a sample that is near an edge into the next bin.
PEER_ROUNDING = 1e-3
PEER_SHARE_MOVED = 1e-2


def crop(widths: Any) -> tuple[slice, ...]:
    return tuple(slice(before, -after or None) for before, after in widths)


def ranks(call: Call, length: int) -> tuple[Any, Any, Any]:
    """For each percentile, the ranks on either side of it, and how near it is to the upper one."""
    places = np.array(call.settings["q"]) / 100 * (length - 1)
    below = places.astype(np.int64)
    return below, np.minimum(below + 1, length - 1), places - below


def of_period(call: Call, period: Arrays) -> Any:
    """What `Answer` needs to know of one period. Floats are added in double."""
    given = {name: native(each) for name, each in period.items()}
    a, settings, axis = given["a"], call.settings, call.settings.get("axis")
    if "weights" in given:
        given["weights"] = given["weights"].astype(float)
    if "mask" in given:
        given = {"a": a[given["mask"]]}
    match call.function:
        case "histogram" if axis is not None:
            edges = np.histogram_bin_edges(a, settings["bins"], settings["range"])
            groups, bins = a if axis == 1 else a.reshape(-1, 3).T, len(edges) - 1
            cells = edges.searchsorted(groups, "right") - 1 + np.arange(len(groups))[:, None] * bins
            return np.bincount(cells.ravel(), minlength=len(groups) * bins).reshape(-1, bins)
        case "percentile" if axis is None:
            return np.sort(a.astype(float), None)
        case "percentile":
            return np.percentile(a.astype(float), settings["q"], axis).T
        case "sum":
            return a.sum(axis, float if a.dtype.kind == "f" else np.int64)
        case "unpad":
            return a[crop(((0, 0), *settings["pad_width"][1:]))]
        case "compact":
            return a[a != 0]
        case "matmul":
            return a.astype(float) @ given["b"].astype(float)
    return apply(np, call, given)


class Answer:
    """The result as `pieces` along its first axis: each is some rows, and how often they repeat."""

    def __init__(self, call: Call, small: Any) -> None:
        self.call = call
        times, axis = call.repeats, call.settings.get("axis")
        keeps_rows = axis is not None and 0 not in np.atleast_1d(axis)
        before, after = call.settings.get("pad_width", [(0, 0)])[0]
        end = len(small) - after if np.ndim(small) else 0
        if call.function == "pad":
            pieces = [(small[:before], 1), (small[before:end], times), (small[end:], 1)]
        elif call.function == "unpad" and times > 1:
            pieces = [(small[before:], 1), (small, times - 2), (small[:end], 1)]
        elif call.function == "unpad":
            pieces = [(small[before:end], 1)]
        elif keeps_rows or call.function in ("compact", "matmul"):
            pieces = [(small, times)]
        elif call.function == "percentile":
            below, above, share = ranks(call, call.size)
            pieces = [(small[below // times] * (1 - share) + small[above // times] * share, 1)]
        elif call.function in ("min", "max") or "density" in call.settings:
            pieces = [(small, 1)]
        else:
            pieces = [(small * times, 1)]
        self.pieces = [(np.atleast_1d(rows), count) for rows, count in pieces]

    def tolerance(self, is_peer: bool) -> float:
        """Relative. It is 0 for what is counted or moved, and for integers."""
        call = self.call
        dtype = np.dtype(call.settings.get("dtype", call.others.get("weights", call.dtype)))
        is_computed = call.function in ("sum", "matmul", "percentile") and dtype.kind == "f"
        if is_computed or "weights" in call.others:
            own = {2: 4e-3, 4: 1e-4 if call.function == "matmul" else 1e-6, 8: 1e-9}[dtype.itemsize]
        elif call.function == "percentile" or "density" in call.settings:
            own = 1e-6
        else:
            return 0
        return max(own, PEER_ROUNDING * is_peer)

    def is_met_by(self, result: Any, gpu: Numpy | None, is_peer: bool) -> bool:
        """`gpu` is the library that compares a result that should be on the GPU."""
        if gpu is None:
            if not isinstance(result, np.ndarray | np.generic | int | float):
                return False
            result = np.atleast_1d(result)
            result = result.T if self.call.function == "percentile" else result
        elif isinstance(result, np.ndarray):
            return False
        else:
            result = gpu.xp.from_dlpack(result)
        length = sum(len(rows) * count for rows, count in self.pieces)
        if tuple(result.shape) != (length, *self.pieces[0][0].shape[1:]):
            return False
        at = 0
        for rows, count in self.pieces:
            repeated = result[at : at + len(rows) * count].reshape(count, *rows.shape)
            at += len(rows) * count
            if rows.size and count and not self.agree(repeated, rows, gpu, is_peer):
                return False
        return True

    def agree(self, repeated: Any, rows: Any, gpu: Numpy | None, is_peer: bool) -> bool:
        tolerance = self.tolerance(is_peer)
        if gpu:
            right = gpu.take(np.array(rows, float, order="C"))
            step = math.ceil(2**25 / rows.size)
            parts = (repeated[at : at + step] for at in range(0, len(repeated), step))
            errors = (abs(gpu.cast(part, "float64") - right) for part in parts)
            return all(bool((error <= tolerance * right).all()) for error in errors)

        def is_right(part: Any) -> bool:
            if (abs(part - rows) <= tolerance * rows if tolerance else part == rows).all():
                return True
            if not (is_peer and self.call.is_counting):
                return False
            right = rows.reshape(len(rows) if "axis" in self.call.settings else 1, -1)
            moved = (part.reshape(-1, *right.shape).astype(float) - right).cumsum(-1)
            one_sample = "axis" in self.call.settings
            return bool((abs(moved).max(-1) <= PEER_SHARE_MOVED * right.sum(-1) + one_sample).all())

        return all(in_slices(is_right, repeated))

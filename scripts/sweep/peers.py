"""The ways to do a call without yoke. Each gives None for a call that it cannot do."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .answers import crop, ranks
from .calls import Call
from .data import Arrays, apply, for_each_weights
from .libraries import CORES, Numpy, Torch, installed, native

Way = Callable[[Arrays], Any] | None
# OpenCV, and some of PyTorch's kernels, index with an int.
INT_LIMIT = 2**31 - 2**24


@dataclass
class Peer:
    name: str
    library: Numpy
    run: Callable[[Arrays], Any]  # From arrays in the call's place, to a result in its due place.


def axes_of(call: Call, given: Arrays) -> list[tuple[Any, Any, float, float]]:
    """For each axis of a histogram: the samples, the bins, and the ends of the range."""
    a, settings = given["a"], call.settings
    if call.function == "bincount":
        return [(a, call.top, 0, call.top)]
    if call.function == "histogram":
        is_found = "range" not in settings and not has_edges(call)
        lo, hi = (float(a.min()), float(a.max())) if is_found else (0, call.top)
        return [(a, settings["bins"], lo, hi)]
    columns = [a, given["y"]] if "y" in given else [a[:, at] for at in range(a.shape[1])]
    return [(x, bins, 0, call.top) for x, bins in zip(columns, settings["bins"], strict=True)]


def has_edges(call: Call) -> bool:
    return isinstance(call.settings.get("bins"), np.ndarray)


def normalized(call: Call, counts: Any) -> Any:
    return (
        counts * (len(counts) / call.top) / counts.sum() if "density" in call.settings else counts
    )


def countable(call: Call, library: Numpy, given: Arrays) -> Arrays:
    """Flat and masked, unless the call has an axis; and of a type that the library computes in."""
    if call.function == "histogram" and "axis" not in call.settings and len(call.shape) > 1:
        given = {name: library.permute(x, call.order).reshape(-1) for name, x in given.items()}
    is_half = call.dtype.char == "e" or call.is_bfloat16
    if call.dtype.kind == "b":
        given = given | {"a": given["a"].view(library.xp.uint8)}
    elif is_half or (call.dtype.char == "H" and isinstance(library, Torch)):
        wider = "float32" if is_half else "int32"
        given = given | {name: library.cast(given[name], wider) for name in "ay" if name in given}
    return {"a": given["a"][given["mask"]]} if "mask" in given else given


def by_bincount(call: Call, library: Numpy) -> Way:
    """Computes the cell of each sample, and counts those. This serves every kind of histogram."""
    xp, axis = library.xp, call.settings.get("axis")
    real = "float32" if call.dtype.itemsize < 4 or call.dtype.char == "f" else "float64"

    def run(given: Arrays) -> Any:
        given = countable(call, library, given)
        cells: Any = None
        shape = []
        for x, bins, lo, hi in axes_of(call, given):
            if has_edges(call):
                index = xp.searchsorted(
                    library.take(bins[1:]), library.cast(x, "float64"), side="right"
                )
            elif call.dtype.kind != "f" and (lo, hi) == (0, bins):
                index = x
            else:
                scaled = (library.cast(x, real) - lo if lo else library.cast(x, real)) * (
                    bins / (hi - lo)
                )
                index = library.cast(scaled, "int32").clip(0, bins - 1)
            cells = index if cells is None else library.cast(cells, "int32") * bins + index
            shape.append(len(bins) - 1 if has_edges(call) else bins)
        if axis is not None:
            shape.insert(0, len(cells) if axis == 1 else 3)
            starts = library.arange(math.prod(shape), shape[1])
            cells = (cells + (starts[:, None] if axis == 1 else starts)).reshape(-1)
        return xp.bincount(cells, given.get("weights"), math.prod(shape)).reshape(shape)

    return run if call.is_counting else None


def by_sorting(call: Call, library: Numpy) -> Way:
    def run(given: Arrays) -> Any:
        a = library.cast(given["a"], "int32") if call.dtype.char == "H" else given["a"]
        ordered = library.sort(a if "axis" in call.settings else a.reshape(-1))
        below, above, share = ranks(call, ordered.shape[-1])
        ends = library.cast(ordered[..., library.take(np.stack([below, above]))], "float64")
        ends = library.to_host(ends)
        return (ends[..., 0, :] * (1 - share) + ends[..., 1, :] * share).T

    return run if call.function == "percentile" and call.size < INT_LIMIT else None


def like_numpy(call: Call, library: Numpy) -> Way:
    """The function of numpy or CuPy that is meant for the call."""
    xp, settings = library.xp, call.settings
    match call.function:
        case "histogram" if settings.get("axis") == 1:
            return None
        case "histogram" if "axis" in settings:
            bins = settings["bins"], settings["range"]
            return lambda x: xp.stack([xp.histogram(x["a"][..., c], *bins)[0] for c in range(3)])
        case "histogram":
            bins = library.take(settings["bins"]) if has_edges(call) else settings["bins"]

            def count(given: Arrays) -> Any:
                given = countable(call, library, given)
                weights = given.get("weights")
                return xp.histogram(given["a"], bins, settings.get("range"), weights=weights)[0]

            return count
        case "percentile" if library.on_gpu:
            return None  # CuPy's sorts too, and `by_sorting` launches fewer kernels.
        case "unpad":
            index = crop(settings["pad_width"])
            return lambda x: x["a"][index].copy("K")
        case "compact":
            return lambda x: x["a"][x["a"] != 0]
    return partial(apply, xp, call)


def with_torch(call: Call, library: Numpy) -> Way:
    torch, settings = library.xp, call.settings

    def on_bits(move: Callable[[Any], Any]) -> Way:
        """Few of PyTorch's kernels take uint16 or bool."""
        bits = {"H": torch.int16, "?": torch.uint8}.get(call.dtype.char)
        return lambda x: move(x["a"].view(bits)).view(x["a"].dtype) if bits else move(x["a"])

    def histc(given: Arrays) -> Any:
        a = countable(call, library, given)["a"]
        if call.dtype.kind != "f" and (call.dtype.itemsize < 4 or not library.on_gpu):
            a = a.int() if library.on_gpu else a.float()
        return torch.histc(a, settings["bins"], *settings.get("range", (0, 0)))

    def histogramdd(given: Arrays) -> Any:
        a = torch.stack([given["a"], given["y"]], 1) if "y" in given else given["a"]
        weights = given.get("weights")
        a = a.double() if weights is not None or call.dtype.itemsize == 8 else a.float()
        ends = [float(end) for pair in settings["range"] for end in pair]
        weights = None if weights is None else weights.double()
        return torch.histogramdd(a, settings["bins"], range=ends, weight=weights).hist

    match call.function:
        case "histogram" if not ("axis" in settings or "weights" in call.others or has_edges(call)):
            return histc
        case "histogram2d" | "histogramdd" if not library.on_gpu:
            return histogramdd
        case "sum" | "min" | "max":
            reduce = {"sum": torch.sum, "min": torch.amin, "max": torch.amax}[call.function]
            how = {"dim": settings["axis"]} if "axis" in settings else {}
            how |= {"dtype": torch.float32} if "dtype" in settings else {}
            return lambda x: reduce(x["a"].int() if call.dtype.char == "H" else x["a"], **how)
        case "pad":
            pad = torch.nn.functional.pad
            widths = [width for pair in settings["pad_width"][::-1] for width in pair]
            modes = {"edge": "replicate", "reflect": "reflect", "wrap": "circular"}
            if settings["mode"] == "constant":
                return on_bits(lambda a: pad(a, widths))
            if (mode := modes.get(settings["mode"])) and call.size < INT_LIMIT // 2:
                return on_bits(lambda a: pad(a[None, None], widths, mode)[0, 0])
        case "unpad":
            index = crop(settings["pad_width"])
            return on_bits(lambda a: a[index].clone())
        case "compact" if call.size < INT_LIMIT:
            return on_bits(lambda a: a[a != 0])
        case "matmul" if call.dtype.kind == "f" or not library.on_gpu:
            return lambda x: x["a"] @ x["b"]
    return None


def with_opencv(call: Call, cv2: Any) -> Way:
    settings, axis, axes = call.settings, call.settings.get("axis"), len(call.shape)
    if call.dtype.char not in "BHhifd" or 2 * call.size * call.dtype.itemsize > INT_LIMIT:
        return None

    def plane(a: Any) -> Any:
        a = native(a).transpose(call.order)
        return a if axes == 2 else a.reshape(len(a) if axes == 3 else 1, -1)

    def count(given: Arrays) -> Any:
        mask = plane(given["mask"]).view(np.uint8) if "mask" in given else None
        if axis:
            a, ends = native(given["a"]), list(settings["range"])
            each = [cv2.calcHist([a], [c], None, [settings["bins"]], ends) for c in range(3)]
            return np.reshape(each, (3, -1))
        if call.function == "histogramdd":
            images = [native(given["a"])[None]]
        else:
            images = [plane(given[name]) for name in "ay" if name in given]
        bins = np.atleast_1d(settings.get("bins", call.top)).tolist()
        ends = [0, call.top] * len(bins)
        if call.function == "histogram" and "range" not in settings:
            lo, hi = cv2.minMaxLoc(images[0])[:2]
            ends = [lo, hi * (1 + 1e-6)]
        return cv2.calcHist(images, list(range(len(bins))), mask, bins, ends).reshape(bins)

    match call.function:
        case _ if call.is_counting:
            is_beyond = axis == 1 or "weights" in call.others or has_edges(call)
            return count if call.dtype.char in "BHf" and not is_beyond else None
        case "pad" if axes == 2 or (axes == 3 and call.shape[2] <= 4):
            names = {"edge": "REPLICATE", "reflect": "REFLECT_101", "symmetric": "REFLECT"}
            border = getattr(cv2, "BORDER_" + names.get(settings["mode"], settings["mode"].upper()))
            widths = [width for pair in settings["pad_width"][:2] for width in pair]
            return lambda x: cv2.copyMakeBorder(native(x["a"]), *widths, border)
        case "sum" if axis is None:
            return lambda x: cv2.sumElems(plane(x["a"]))[0]
        case "min" | "max" if axis is None:
            return lambda x: cv2.minMaxLoc(plane(x["a"]))[call.function == "max"]
        case "sum" | "min" | "max" if axes == 2 and call.dtype.char != "i":
            op = getattr(cv2, "REDUCE_" + call.function.upper())
            depth = cv2.CV_64F if call.function == "sum" else -1
            return lambda x: cv2.reduce(native(x["a"]), axis, op, dtype=depth).ravel()
    return None


def with_boost(call: Call, bh: Any) -> Way:
    bare = {"underflow": False, "overflow": False}

    def axis_for(bins: Any, lo: float, hi: float) -> Any:
        if has_edges(call):
            return bh.axis.Variable(bins, **bare)
        if call.dtype.kind != "f" and (lo, hi) == (0, bins):
            return bh.axis.Integer(0, bins, **bare)
        return bh.axis.Regular(bins, lo, hi if hi == call.top else hi * (1 + 1e-12), **bare)

    def fill(given: Arrays) -> Any:
        axes = axes_of(call, given)
        counts = bh.Histogram(*(axis_for(*each[1:]) for each in axes))
        # Each thread fills a copy, which pays only if it has more samples than there are cells.
        threads = min(CORES, len(given["a"]) // max(counts.size, 1 << 16))
        samples = (each[0] for each in axes)
        counts.fill(*samples, weight=given.get("weights"), threads=threads if threads > 1 else None)
        return counts.view()

    def run(given: Arrays) -> Any:
        given = countable(call, Numpy(), given)
        if "axis" not in call.settings:
            return fill(given)
        return np.stack([fill({"a": channel}) for channel in given["a"].reshape(-1, 3).T])

    return run if call.is_counting and call.settings.get("axis") != 1 else None


def with_ihist(call: Call, ihist: Any) -> Way:
    """It has a bin for each value, so wider bins are sums of those."""
    settings = call.settings
    is_plain = call.function == "bincount" or (call.function == "histogram" and "range" in settings)
    if not is_plain or call.dtype.char not in "BH" or "weights" in call.others:
        return None
    bins, bits = settings.get("bins", call.top), (call.top - 1).bit_length()
    if call.top % bins or settings.get("axis") == 1 or call.size > INT_LIMIT:
        return None

    def plane(a: Any) -> Any:
        a = a.transpose(call.order)
        # It misreads a single row that has gaps.
        return a.reshape(len(a), -1) if a.ndim > 1 else np.ascontiguousarray(a)[None]

    def run(given: Arrays) -> Any:
        a = native(given["a"])
        mask = plane(given["mask"]).view(np.uint8) if "mask" in given else None
        counts = ihist.histogram(a if "axis" in settings else plane(a), bits=bits, mask=mask)
        counts = counts[..., : call.top]
        return counts if bins == call.top else counts.reshape(*counts.shape[:-1], bins, -1).sum(-1)

    return run


HOST_WAYS = {
    "ihist": ("ihist", with_ihist),
    "OpenCV": ("cv2", with_opencv),
    "boost-histogram": ("boost_histogram", with_boost),
}


def whole_job(call: Call, library: Numpy, way: Callable[[Arrays], Any]) -> Callable[[Arrays], Any]:
    """Adds the copies, so that a peer starts and ends where yoke does."""
    is_host, stays = call.place == "host", call.ends_on_gpu or call.function == "percentile"

    def once(given: Arrays) -> Any:
        result = way(given)
        return result if stays else normalized(call, library.to_host(result))

    def run(given: Arrays) -> Any:
        taken = {name: library.take(x) for name, x in given.items()} if is_host else given
        return for_each_weights(once, taken)

    return run


def library_peers(call: Call, library: Numpy) -> Iterator[Peer]:
    ways = {"": (with_torch if isinstance(library, Torch) else like_numpy)(call, library)}
    if call.function != "bincount" or isinstance(library, Torch):
        ways[" bincount"] = by_bincount(call, library)
    if library.on_gpu:
        ways[" sort"] = by_sorting(call, library)
    for suffix, way in ways.items():
        if way:
            yield Peer(library.name + suffix, library, whole_job(call, library, way))


def peers_of(call: Call, libraries: dict[str, Numpy]) -> Iterator[Peer]:
    """Those that are likely to be fast on much data come first."""
    for library in libraries.values():
        if library.name == "numpy" and call.place == "host":
            for name, (module, way_of) in HOST_WAYS.items():
                if installed(module) and (way := way_of(call, installed(module))):
                    yield Peer(name, library, whole_job(call, library, way))
        is_able = isinstance(library, Torch) or not call.is_bfloat16
        if is_able and (library.on_gpu or call.place == "host"):
            yield from library_peers(call, library)

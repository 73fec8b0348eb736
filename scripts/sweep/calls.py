"""Draws the calls of a sweep: their functions, options, sizes, types, strides and places."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

# A large array repeats its first rows, which hold about this many elements: its period.
PERIOD = 1 << 19
LONGEST_ROW = 1 << 16
# A period has more rows than this, so padding at either end reads from one period only.
WIDEST_PAD = 16
MOST_BINS = 10**7
INTEGERS = "u1", "u1", "u2", "u2", "i2", "i4", "i8", ">u2"
NUMBERS = *INTEGERS, "f2", "f4", "f4", "f4", "f4", "f8", "f8", ">f4"
ALL_TYPES = *NUMBERS, "?"
OPTIONS = ["no range", "weights", "two weights", "mask", "edges", "density"]
# The name of a second array of weights, which gives a second row of totals.
SECOND = "second weights"


@dataclass
class Call:
    function: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...] = ()  # That of the period.
    repeats: int = 1
    top: int = 1  # The values are from 0 up to this, and do not reach it.
    is_peaked: bool = False
    is_bfloat16: bool = False  # numpy lacks it, so the dtype is float32, with its low bits 0.
    layout: str = "contiguous"
    place: str = "host"
    settings: dict[str, Any] = field(default_factory=dict)
    # The types of the other arrays, by name. All but matmul's `b` have the first one's shape.
    others: dict[str, np.dtype[Any]] = field(default_factory=dict)
    columns: int = 0  # Those of `b`.

    @property
    def full_shape(self) -> tuple[int, ...]:
        return (self.shape[0] * self.repeats, *self.shape[1:])

    @property
    def size(self) -> int:
        return math.prod(self.full_shape)

    @property
    def is_counting(self) -> bool:
        return self.function.startswith(("histogram", "bincount"))

    @property
    def ends_on_gpu(self) -> bool:
        return self.place != "host" and self.function in ("pad", "unpad", "compact", "matmul")

    @property
    def order(self) -> tuple[int, ...]:
        """For each axis, its place in memory. The same permutation undoes it."""
        axes = tuple(range(len(self.shape)))
        return {"Fortran": axes[::-1], "transposed": (1, 0, *axes[2:])}.get(self.layout, axes)

    def __str__(self) -> str:
        dtype = self.dtype.name if self.dtype.isnative else f"big-endian {self.dtype.name}"
        dtype = "bfloat16" if self.is_bfloat16 else dtype
        words = [f"{self.function} of {'x'.join(map(str, self.full_shape))} {dtype}"]
        words += [f"by {self.columns} columns"] * bool(self.columns)
        words += ["peaked"] * (self.is_peaked and self.is_counting)
        words += [self.layout] * (self.layout != "contiguous")
        for name, value in self.settings.items():
            if isinstance(value, np.ndarray):
                words.append(f"{len(value)} edges")
            else:
                words.append(name if name == "range" else f"{name}={value}".replace(" ", ""))
        words += [f"{kind} {name}" for name, kind in self.others.items() if len(name) > 1]
        return ", ".join(words)


class Draw(Random):
    """`largest` is in bytes, and is for all the arrays of a call together."""

    largest: int

    def spread(self, least: float, most: float) -> int:
        """Log-uniform."""
        return int(least * (max(most + 1, least) / least) ** self.random())

    def start(self, function: str, types: Sequence[str], **others: str) -> tuple[Call, int]:
        """A call with no shape yet, and the number of its elements. `y` gets the call's type."""
        call = Call(function, np.dtype(self.choice(types)), is_peaked=self.random() < 0.4)
        call.others = {name: np.dtype(kind or call.dtype) for name, kind in others.items()}
        if call.dtype.kind in "ui":
            call.top = {1: 256, 2: 4096}.get(call.dtype.itemsize, 1 << 24)
        if call.dtype.char == "H":
            call.top = self.choice((4096, 65536))
        call.top += call.dtype.kind == "b"
        width = sum(each.itemsize for each in (call.dtype, *call.others.values()))
        return call, self.spread(100, self.largest // width)

    def row(self, size: int, axes: int) -> tuple[int, ...]:
        """The lengths of all axes but the first. Some images have their channels last."""
        if axes == 1:
            return ()
        if axes == 2:
            square = min(math.isqrt(size), LONGEST_ROW)
            return (self.choice((square, self.spread(2, min(size // 2, LONGEST_ROW)))),)
        last = self.choice((3, 4, self.spread(2, min(size ** (1 / 3), 256))))
        return min(math.isqrt(size // last), LONGEST_ROW // last), last

    def bins(self, call: Call, most: float) -> int:
        """No more than the type can tell apart."""
        if call.dtype.kind == "f":
            most = min(most, 256 if call.dtype.itemsize == 2 else MOST_BINS)
        else:
            most = min(most, call.top, MOST_BINS)
            if call.top <= most and self.random() < 0.5:
                return call.top
        return 256 if most >= 256 and self.random() < 0.25 else self.spread(min(4, most), most)

    def weights(self, chance: float) -> dict[str, str]:
        return {"weights": self.choice(("f4", "f8"))} if self.random() < chance else {}


def shaped(call: Call, size: int, row: tuple[int, ...]) -> Call:
    rows = max(size // math.prod(row), 1)
    # Where the period has an odd number of rows, tasks of 2^n elements begin at different values.
    period = max(PERIOD // math.prod(row), WIDEST_PAD) | 1
    call.repeats = max(rows // period, 1)
    call.shape = (rows if call.repeats == 1 else period, *row)
    return call


def histogram(draw: Draw) -> Call:
    option = draw.choice(["plain"] * 4 + OPTIONS)
    others = {"mask": "?"} if option == "mask" else draw.weights(option.endswith("weights"))
    if option == "two weights":
        others[SECOND] = others["weights"]
    call, size = draw.start("histogram", ALL_TYPES, **others)
    # Without a range the values span less, and floats tell fewer edges apart.
    bins = draw.bins(call, max(size, 256) if option != "no range" else 128)
    call.settings = {"bins": bins, "range": (0, call.top)}
    if option == "no range":
        del call.settings["range"]
    elif option == "edges":
        call.settings = {"bins": np.linspace(0, 1, min(bins, 4096) + 1) ** 2 * call.top}
    elif option == "density":
        call.settings["density"] = True
    return shaped(call, size, draw.row(size, draw.randint(1, 3)))


def many_bins(draw: Draw) -> Call:
    call, size = draw.start("histogram", ("i4", "i8", "f4", "f8"))
    bins = draw.spread(min(size, 10**4), min(size, MOST_BINS))
    call.top = 1 if call.dtype.kind == "f" else bins
    call.settings = {"bins": bins, "range": (0, call.top)}
    return shaped(call, size, ())


def histogram_of_each(draw: Draw) -> Call:
    """One for each row, or for each channel of an image."""
    call, size = draw.start("histogram", NUMBERS)
    row = draw.row(size // 3, 2)
    if draw.random() < 0.3:
        call.settings = {"bins": draw.bins(call, 65536), "range": (0, call.top), "axis": (0, 1)}
        return shaped(call, size, (*row, 3))
    row = (max(row[0], 32),)
    call.settings = {"bins": draw.bins(call, row[0] // 4), "range": (0, call.top), "axis": 1}
    return shaped(call, size, row)


def histogram2d(draw: Draw) -> Call:
    call, size = draw.start("histogram2d", NUMBERS, y="", **draw.weights(0.25))
    bins = [draw.bins(call, min(max(math.isqrt(size), 16), 2048)) for _ in range(2)]
    call.settings = {"bins": bins, "range": [(0, call.top)] * 2}
    return shaped(call, size, ())


def histogramdd(draw: Draw) -> Call:
    call, size = draw.start("histogramdd", NUMBERS)
    axes = draw.randint(3, 4)
    bins = [draw.bins(call, max(min(size, MOST_BINS) ** (1 / axes), 4)) for _ in range(axes)]
    call.settings = {"bins": bins, "range": [(0, call.top)] * axes}
    return shaped(call, size, (axes,))


def bincount(draw: Draw) -> Call:
    call, size = draw.start("bincount", (*INTEGERS, "i4", "i8"), **draw.weights(0.3))
    call.top = draw.bins(call, max(size, 256))
    call.settings = {"minlength": call.top}
    return shaped(call, size, ())


def percentile(draw: Draw) -> Call:
    call, size = draw.start("percentile", NUMBERS)
    axes = draw.randint(1, 3)
    call.settings = {"q": draw.choice(([50], [1, 99], [0.1, 25, 50, 75, 99.9]))}
    if axes == 2 and draw.random() < 0.4:
        call.settings["axis"] = 1
    return shaped(call, size, draw.row(size, axes))


def padding(draw: Draw, function: str) -> Call:
    call, size = draw.start(function, ALL_TYPES)
    shaped(call, size, draw.row(size, draw.choice((1, 2, 2, 2, 3))))
    widest = [min(WIDEST_PAD, (n - 1) // (1 if function == "pad" else 2)) for n in call.shape]
    if len(widest) == 3 and call.shape[2] <= 4:
        widest[2] = 0
    call.settings = {"pad_width": tuple((draw.randint(0, n), draw.randint(0, n)) for n in widest)}
    if function == "pad":
        call.settings["mode"] = draw.choice(("constant", "edge", "reflect", "symmetric", "wrap"))
    return call


def reduction(draw: Draw) -> Call:
    call, size = draw.start(draw.choice(("sum", "sum", "min", "max")), ALL_TYPES)
    axes = draw.randint(1, 3)
    if axes > 1 and draw.random() < 0.7:
        call.settings["axis"] = draw.choice([*range(axes), *[(0, 1), (1, 2)] * (axes == 3)])
    if call.function == "sum" and call.dtype.char == "e":
        call.settings["dtype"] = "float32"  # A float16 total would overflow.
    return shaped(call, size, draw.row(size, axes))


def compact(draw: Draw) -> Call:
    call, size = draw.start("compact", ALL_TYPES)
    return shaped(call, size, draw.row(size, draw.randint(1, 2)))


def matmul(draw: Draw) -> Call:
    call, size = draw.start("matmul", ("f4", "f4", "f4", "f8", "f8", "f2", "i4"))
    # numpy has no BLAS for the other types, and would take minutes over a wide product.
    side = min(math.isqrt(size), 4096 if call.dtype.char in "fd" else 64)
    inner = draw.choice((side, draw.spread(2, side)))
    call.columns = draw.choice((inner, draw.spread(1, inner)))
    call.top, call.others = min(call.top, 100), {"b": call.dtype}
    return shaped(call, size, (inner,))


SHARES: dict[Callable[[Draw], Call], int] = {
    histogram: 22,
    many_bins: 5,
    histogram_of_each: 8,
    histogram2d: 7,
    histogramdd: 4,
    bincount: 6,
    percentile: 6,
    lambda draw: padding(draw, "pad"): 16,
    lambda draw: padding(draw, "unpad"): 4,
    reduction: 14,
    compact: 4,
    matmul: 4,
}


def drawn(seed: int, number: int, largest: int, gpu_libraries: Sequence[str]) -> Call:
    """A call is the same on every machine, but that its data is on the host if no GPU is there."""
    draw = Draw(f"{seed} {number}")
    draw.largest = largest
    call = draw.choices(list(SHARES), list(SHARES.values()))[0](draw)
    layouts = ["contiguous"] * 6 + ["step"]
    layouts += ["crop", "crop", "transposed", "Fortran"] * (len(call.shape) > 1)
    call.layout = draw.choice(layouts)
    if draw.random() < 0.45 and call.dtype.isnative and gpu_libraries:
        call.place = draw.choice(gpu_libraries)
    is_half = call.dtype.char == "e" and (call.is_counting or call.function == "sum")
    if is_half and call.place == "PyTorch" and draw.random() < 0.7:
        call.dtype, call.is_bfloat16 = np.dtype(np.float32), True
        call.others |= {"y": call.dtype} if "y" in call.others else {}
    return call


def image_pair(size: int) -> Call:
    """A 2-D histogram of `size` bytes of float32, in 256 by 256 bins."""
    dtype = np.dtype(np.float32)
    settings = {"bins": [256, 256], "range": [(0, 1)] * 2}
    return shaped(Call("histogram2d", dtype, settings=settings, others={"y": dtype}), size // 8, ())

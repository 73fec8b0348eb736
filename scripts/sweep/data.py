"""Makes a call's arrays quickly, by repeating a period that is cut from a pool of random values."""

import functools
import math
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from .calls import PERIOD, SECOND, Call
from .libraries import CORES, Numpy, threads

Arrays = dict[str, Any]


@functools.cache
def pool(is_peaked: bool) -> Any:
    """Values from 0, which stay below 1 even as float16."""
    generator = np.random.default_rng(1)
    if is_peaked:
        return generator.normal(0.4, 0.04, 4 * PERIOD).clip(0, 0.999)
    return generator.random(4 * PERIOD) * 0.999


def periods(call: Call) -> Arrays:
    """The period of each array, by name. The first is `a`."""
    draw = Random(str(call.shape))

    def values(shape: tuple[int, ...], is_peaked: bool = False) -> Any:
        size, whole = math.prod(shape), pool(is_peaked)
        start = draw.randrange(PERIOD)
        cut = whole[start : start + size]
        return (cut if len(cut) == size else np.resize(cut, size)).reshape(shape)

    found = {}
    for name, dtype in {"a": call.dtype, **call.others}.items():
        if name in ("weights", SECOND, "mask"):
            made = values(call.shape) < 0.7 if name == "mask" else values(call.shape)
        else:
            shape = (call.shape[1], call.columns) if name == "b" else call.shape
            made = values(shape, call.is_peaked) * call.top
        if call.function == "compact":
            made *= values(call.shape) < draw.choice((0.05, 0.5, 0.95))
        found[name] = (made >= 1 if name == "a" and dtype.kind == "b" else made).astype(dtype)
        if call.is_bfloat16 and len(name) == 1:
            found[name].view(np.uint32)[...] &= 0xFFFF0000
    return found


def in_slices(work: Callable[[Any], Any], repeated: Any) -> list[Any]:
    """Shares out the first axis of a numpy array among the cores."""
    step = max(len(repeated) // (4 * CORES), 1)
    slices = [repeated[at : at + step] for at in range(0, len(repeated), step)]
    return list(threads.map(work, slices) if len(slices) > 1 else map(work, slices))


def laid_out(call: Call, period: Any, library: Numpy, is_bfloat16: bool) -> Any:
    shape = [call.full_shape[axis] for axis in call.order]
    index = [slice(None)] * len(shape)
    if call.layout == "crop":
        for axis in 0, 1:
            index[axis] = slice(1, shape[axis] + 1)
            shape[axis] += 3
    elif call.layout == "step":
        axis = min(len(shape) - 1, 1)
        index[axis] = slice(None, None, 2)
        shape[axis] *= 2
    memory = library.empty(shape, "bfloat16" if is_bfloat16 else period.dtype)
    whole = library.permute(memory[tuple(index)], call.order)
    repeated = whole.reshape(call.repeats, *call.shape)  # To split an axis never takes a copy.
    if library.on_gpu:
        repeated[...] = library.take(period)
        library.wait()
    else:
        in_slices(lambda part: np.copyto(part, period), repeated)
    return whole


def arrays(call: Call, period: Arrays, library: Numpy) -> Arrays:
    return {
        name: library.take(each)
        if name == "b"
        else laid_out(call, each, library, call.is_bfloat16 and len(name) == 1)
        for name, each in period.items()
    }


def for_each_weights(run: Callable[[Arrays], Any], given: Arrays) -> Any:
    """For all but yoke, two arrays of weights take two calls. `run` gives a numpy array."""
    if SECOND not in given:
        return run(given)
    first = {name: each for name, each in given.items() if name != SECOND}
    return np.stack([run(first), run(first | {"weights": given[SECOND]})])


def apply(module: Any, call: Call, given: Arrays) -> Any:
    """Calls a module that has numpy's signatures. Leaves out a histogram's edges."""
    leading = [each for name, each in given.items() if len(name) == 1]
    named = {name: each for name, each in given.items() if len(name) > 1}
    if SECOND in named:
        named["weights"] = [named["weights"], named.pop(SECOND)]
    result = getattr(module, call.function)(*leading, **named, **call.settings)
    return result[0] if call.function.startswith("histogram") else result

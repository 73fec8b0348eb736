"""How an array is cut into blocks. That depends on its shape and chunks, and not on the machine."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Box: TypeAlias = tuple[slice, ...]

# A block takes in chunks until it has this many bytes.
USUAL = 32 << 20
# Rather than be larger than this, a block takes parts of chunks, which are then read again.
LARGEST = 256 << 20


def block_shape(
    shape: Sequence[int], chunk: Sequence[int], least: Sequence[int], width: int, most: int
) -> list[int]:
    """Whole chunks, no shorter than `least`. `most` and the `width` of an element are in bytes."""
    lengths = [max(length, 1) for length in shape]
    block = [
        min(max(math.ceil(wanted / step), 1) * step, length)
        for length, step, wanted in zip(lengths, chunk, least, strict=True)
    ]

    def room(axis: int, size: int) -> int:
        return size // (width * math.prod(block) // block[axis])

    for axis in range(len(block)):
        if block[axis] > room(axis, most):
            block[axis] = max(room(axis, most), least[axis], 1)
    for axis in reversed(range(len(block))):
        fits = room(axis, USUAL)
        grown = lengths[axis] if fits >= lengths[axis] else fits // chunk[axis] * chunk[axis]
        block[axis] = max(block[axis], grown)
    return block


def cut(length: int, step: int) -> tuple[int, ...]:
    whole, rest = divmod(length, step)
    return (step,) * whole + (rest,) * bool(rest or not whole)


def for_runs(shape: Sequence[int], run: int) -> list[int]:
    """The least block whose elements lie in runs of that length, in the array's C order."""
    least = []
    for length in reversed(shape):
        least.append(min(length, run))
        run = math.ceil(run / max(length, 1))
    return least[::-1]


def runs(block: NDArray[Any], box: Box, shape: Sequence[int]) -> Iterator[tuple[int, Any]]:
    """Each run of a block, after the place of its first element in the array's C order."""
    last_cut = max((axis for axis, n in enumerate(shape) if block.shape[axis] != n), default=0)
    steps = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    origin = sum(side.start * step for side, step in zip(box, steps, strict=True))
    for index in np.ndindex(block.shape[:last_cut]):
        offset = sum(at * step for at, step in zip(index, steps, strict=False))
        yield origin + offset, block[index].reshape(-1)

"""Finds the elements of given ranks in data that is only seen in blocks, by counting.

Each element has an unsigned key of its own width, which sorts as it does. A pass counts the next
digit of the keys that begin as a wanted one does, and so learns that one's next digit.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The counts of the next digit, for each beginning.
Tables: TypeAlias = dict[int, NDArray[Any]]


class Wanted(NamedTuple):
    beginning: int  # The digits of its key that are known.
    rank: int  # Among the keys that begin so.


def keys_of(values: NDArray[Any]) -> NDArray[Any]:
    size, kind = values.itemsize, values.dtype.kind
    if kind == "b":
        return values.astype(np.uint8)
    bits = values.astype(values.dtype.newbyteorder("="), copy=False).view(f"u{size}")
    sign = bits.dtype.type(1 << 8 * size - 1)
    if kind == "f":  # The bits of a negative float grow as it falls, so they are all flipped.
        keys: NDArray[Any] = (bits.view(f"i{size}") >> 8 * size - 1).view(bits.dtype)
        keys |= sign
        keys ^= bits
        return keys
    return bits ^ sign if kind == "i" else bits


def values_of(keys: list[int], dtype: np.dtype[Any]) -> NDArray[Any]:
    bits = np.array(keys, f"u{dtype.itemsize}")
    sign = bits.dtype.type(1 << 8 * dtype.itemsize - 1)
    if dtype.kind in "if":
        bits = np.where((dtype.kind == "i") | (bits >= sign), bits ^ sign, ~bits)
    return bits.view(dtype.newbyteorder("="))


def counted(
    keys: NDArray[Any], beginnings: set[int], rest: int, digit: int, bincount: Callable[..., Any]
) -> Tables:
    """The `digit` bits that follow each beginning have `rest` more bits after them."""
    known = keys >> rest if rest else keys
    if rest + digit == 8 * keys.itemsize:
        return {0: bincount(known.astype(np.uint16, copy=False), minlength=1 << digit)}
    heads = known >> digit
    if len(beginnings) > 4:
        is_near = np.isin(heads, np.array(list(beginnings), heads.dtype))
        known, heads = known[is_near], heads[is_near]
    return {
        each: bincount(
            (known[heads == each] % (1 << digit)).astype(np.uint16), minlength=1 << digit
        )
        for each in beginnings
    }


def advanced(wanted: list[Wanted], tables: Tables) -> list[Wanted]:
    ends = {beginning: table.cumsum() for beginning, table in tables.items()}
    found = []
    for beginning, rank in wanted:
        digit = int(ends[beginning].searchsorted(rank, "right"))
        below = int(ends[beginning][digit - 1]) if digit else 0
        found.append(Wanted(beginning * len(ends[beginning]) + digit, rank - below))
    return found

"""A float sum of blocks with the bits of one run, whose order docs/reduce.md gives.

That order is a tree over the array's elements in C order. A block gives the sums of the subtrees
that it has whole, and the elements of each leaf that it has in part. Neighbours then join.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

# A leaf is 16 KiB. Any power of two of leaves would serve as well.
LEAF_BYTES = 16 << 10
# With runs of fewer elements, most leaves would be in parts.
SHORTEST_RUN = 1 << 14


class Piece(NamedTuple):
    start: int
    size: int
    value: Any  # The sum of a subtree as a float, or else the elements of a part of a leaf.


class Tree:
    def __init__(self, itemsize: int, add_up: Callable[[Any], Any]) -> None:
        """`add_up` gives the sum of an array in double."""
        self.leaf, self.add_up = LEAF_BYTES // itemsize, add_up

    def pieces(self, start: int, run: Any) -> Iterator[Piece]:
        while len(run):
            if start % self.leaf or len(run) < self.leaf:
                size = min(len(run), self.leaf - start % self.leaf)
                yield Piece(start, size, run[:size].copy())  # A view would keep its block alive.
            else:
                fits = 1 << len(run).bit_length() - 1
                size = min(fits, start & -start or fits)
                yield Piece(start, size, float(self.add_up(run[:size])))
            start, run = start + size, run[size:]

    def joined(self, pieces: Iterable[Piece]) -> list[Piece]:
        found: list[Piece] = []
        for piece in sorted(pieces, key=lambda each: each.start):
            found.append(piece)
            while len(found) > 1 and (both := self.pair(*found[-2:])):
                found[-2:] = [both]
        return found

    def pair(self, a: Piece, b: Piece) -> Piece | None:
        size = a.size + b.size
        if a.start + a.size != b.start:
            return None
        if b.start % self.leaf:
            values = np.concatenate([a.value, b.value])
            return Piece(a.start, size, float(self.add_up(values)) if size == self.leaf else values)
        if a.size == b.size >= self.leaf and a.start % size == 0:
            return Piece(a.start, size, a.value + b.value)
        return None

    def total(self, pieces: list[Piece]) -> float:
        """Of all the array's pieces, joined. Each is then smaller than the one before."""
        total = 0.0
        for _, size, value in reversed(pieces):
            total = (value if size >= self.leaf else float(self.add_up(value))) + total
        return total

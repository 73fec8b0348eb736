"""The blocks of a call's arrays, and the steps that a function is made of.

A function is written once, as folds over a grid. `Stream` takes each step at once, and `Graph`
leaves it to dask.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .shapes import LARGEST, Box, block_shape, cut
from .source import Source

Index: TypeAlias = tuple[int, ...]
# A fold's values. There is one for each index of blocks along the axes that the fold keeps.
Tiles: TypeAlias = dict[Index, Any]
Step: TypeAlias = Callable[..., Any]


class Grid(ABC):
    def __init__(self, sources: Sequence[Source], least: Sequence[int] | None) -> None:
        """The first source gives the shape. No block is shorter than `least`, but at the end."""
        self.sources, self.shape = sources, sources[0].span
        self.cuts = self.choose_cuts(least or [1] * len(self.shape))
        self.sides = [
            list(itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(lengths)])))
            for lengths in self.cuts
        ]

    def choose_cuts(self, least: Sequence[int]) -> list[tuple[int, ...]]:
        """The lengths of the blocks along each axis."""
        chunk, width, most = [1] * len(self.shape), 0, LARGEST
        for each in self.sources:
            whole = (n for n, axis in zip(each.shape, each.axes, strict=True) if axis is None)
            width += each.dtype.itemsize * math.prod(whole)
            if each.chunks:
                most = max(most, each.dtype.itemsize * math.prod(each.chunks))
                for length, axis in zip(each.chunks, each.axes, strict=True):
                    if axis is not None:
                        chunk[axis] = max(chunk[axis], length)
        block = block_shape(self.shape, chunk, least, max(width, 1), most)
        return list(map(cut, self.shape, block))

    def kept(self, axes: Sequence[int]) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis not in axes]

    def tiles(self, axes: Sequence[int]) -> Iterator[tuple[Index, list[Index]]]:
        """Each tile of a fold over those axes, with the indices of its blocks in C order."""
        kept = self.kept(axes)
        for tile in np.ndindex(*(len(self.cuts[axis]) for axis in kept)):
            choices: list[Iterable[int]] = [range(len(lengths)) for lengths in self.cuts]
            for axis, at in zip(kept, tile, strict=True):
                choices[axis] = [at]
            yield tile, list(itertools.product(*choices))

    def box(self, index: Index) -> Box:
        return tuple(sides[at] for sides, at in zip(self.sides, index, strict=True))

    @abstractmethod
    def fold(
        self, axes: Sequence[int], part: Step, join: Step, finish: Step, *known: Tiles
    ) -> Tiles:
        """One pass over the arrays. `known` has what earlier steps found, for each tile or for all.

        Each block gives `part(box, blocks, *known)`, with a block of each source. `join(a, b)`
        makes one of two neighbours, and `finish(total, *known)` gives a tile's value.
        """

    @abstractmethod
    def apply(self, step: Step, *known: Tiles) -> Tiles:
        """The one value `step(*known)`, from others that are one value each."""

    @abstractmethod
    def array(
        self,
        tiles: Tiles,
        dtype: np.dtype[Any],
        before: Sequence[int] = (),
        kept: Sequence[int] = (),
        after: Sequence[float] = (),
    ) -> Any:
        """Sets the tiles together. Each has the `kept` axes of the grid, between whole ones."""

    @abstractmethod
    def now(self, array: Any) -> Any:
        """A result of `array`, in memory."""


def for_tile(tile: Index, known: Sequence[Tiles]) -> list[Any]:
    return [each[tile if tile in each else ()] for each in known]

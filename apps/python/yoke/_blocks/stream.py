"""Takes a function's steps at once, and reads the next block while it works on one."""

import functools
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np

from .grid import Grid, Index, Step, Tiles, for_tile
from .progress import Progress
from .source import Source


class Stream(Grid):
    def __init__(
        self, sources: Sequence[Source], least: Sequence[int] | None, progress: Progress
    ) -> None:
        super().__init__(sources, least)
        self.progress = progress

    def fold(
        self, axes: Sequence[int], part: Step, join: Step, finish: Step, *known: Tiles
    ) -> Tiles:
        tiles = dict(self.tiles(axes))
        work = [(index, for_tile(tile, known)) for tile in tiles for index in tiles[tile]]
        with ThreadPoolExecutor(1) as worker, self.progress.of_pass(math.prod(map(len, self.cuts))):
            parts = self.parts(worker, part, work)
            return {
                tile: finish(
                    functools.reduce(join, (next(parts) for _ in blocks)), *for_tile(tile, known)
                )
                for tile, blocks in tiles.items()
            }

    def parts(self, worker: Executor, part: Step, work: list[tuple[Index, Any]]) -> Iterator[Any]:
        """The caller's thread reads, since it may hold h5py's lock, as it does in `visititems`."""
        running = None
        for index, known in work:
            box = self.box(index)
            blocks = [each.read(box) for each in self.sources]
            self.progress.advance()
            if running:
                yield running.result()
            if index == work[-1][0]:  # Nothing is left to read, and the report is the caller's.
                yield part(box, blocks, *known)
            else:
                running = worker.submit(part, box, blocks, *known)

    def apply(self, step: Step, *known: Tiles) -> Tiles:
        return {(): step(*for_tile((), known))}

    def array(
        self,
        tiles: Tiles,
        dtype: np.dtype[Any],
        before: Sequence[int] = (),
        kept: Sequence[int] = (),
        after: Sequence[float] = (),
    ) -> Any:
        if len(tiles) == 1:
            return next(iter(tiles.values()))
        shape = (*before, *(self.shape[axis] for axis in kept), *map(int, after))
        result = (np.ma if any(map(np.ma.isMaskedArray, tiles.values())) else np).empty(
            shape, dtype
        )
        while tiles:
            tile, values = tiles.popitem()
            sides = (self.sides[axis][at] for axis, at in zip(kept, tile, strict=True))
            result[(*[slice(None)] * len(before), *sides)] = values
        return result

    def now(self, array: Any) -> Any:
        return array

"""Leaves a function's steps to dask, as tasks. They are pickled, so no step may hold a source."""

import functools
import uuid
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from .again import copied
from .grid import Grid, Step, Tiles, for_tile
from .shapes import Box
from .source import Source, checked

# One task joins this many parts.
FAN_IN = 8


class Graph(Grid):
    def __init__(self, sources: Sequence[Source], least: Sequence[int] | None, title: str) -> None:
        super().__init__(sources, least)
        self.title = title
        self.arrays = [as_dask(each, self.chunks_of(each)) for each in sources]
        self.steps: list[Delayed] = []
        self.was_read = False

    def choose_cuts(self, least: Sequence[int]) -> list[tuple[int, ...]]:
        """The chunks that the data has, if they serve."""
        lazy = next(each for each in self.sources if each.is_lazy)
        own = {
            axis: tuple(filter(None, lengths)) or (0,)
            for axis, lengths in zip(lazy.axes, lazy.array.chunks, strict=True)
        }
        cuts = [own.get(axis, ()) for axis in range(len(self.shape))]
        for lengths, wanted, whole in zip(cuts, least, self.shape, strict=True):
            if not lengths or max(lengths) < min(wanted, whole):
                return super().choose_cuts(least)
        return cuts

    def chunks_of(self, source: Source) -> tuple[tuple[int, ...], ...]:
        pairs = zip(source.shape, source.axes, strict=True)
        return tuple((length,) if axis is None else self.cuts[axis] for length, axis in pairs)

    def fold(
        self, axes: Sequence[int], part: Step, join: Step, finish: Step, *known: Tiles
    ) -> Tiles:
        layer, tiles = Layer(self.title), {}
        renamed: dict[Any, Any] = {}
        if self.was_read:
            layer.tasks, renamed = copied(self.arrays, f"again-{layer.name}", self.steps[-1].key)
        self.was_read = True
        checks = [(each.name, each.refuses_nan) for each in self.sources]
        for tile, indices in self.tiles(axes):
            found, keys = for_tile(tile, known), []
            for index in indices:
                blocks = [
                    (array.name, *(0 if axis is None else index[axis] for axis in source.axes))
                    for array, source in zip(self.arrays, self.sources, strict=True)
                ]
                task = functools.partial(run_part, part, self.box(index), checks)
                keys.append(layer.add(task, [renamed.get(x, x) for x in blocks], *found))
            while len(keys) > 1:
                groups = (keys[at : at + FAN_IN] for at in range(0, len(keys), FAN_IN))
                keys = [layer.add(functools.partial(functools.reduce, join), x) for x in groups]
            tiles[tile] = layer.add(finish, keys[0], *found)
        self.record(layer, tiles)
        return tiles

    def apply(self, step: Step, *known: Tiles) -> Tiles:
        layer = Layer(self.title)
        tiles: Tiles = {(): layer.add(step, *for_tile((), known))}
        self.record(layer, tiles)
        return tiles

    def record(self, layer: "Layer", tiles: Tiles) -> None:
        """A step's own key is of a task that waits for all its tiles."""
        done = layer.add(len, list(tiles.values()))
        graph = HighLevelGraph.from_collections(layer.name, layer.tasks, self.arrays + self.steps)
        self.steps.append(Delayed(done, graph, layer=layer.name))

    def array(
        self,
        tiles: Tiles,
        dtype: np.dtype[Any],
        before: Sequence[int] = (),
        kept: Sequence[int] = (),
        after: Sequence[float] = (),
    ) -> Any:
        name = Layer(self.title).name
        tasks = {
            (name, *[0] * len(before), *tile, *[0] * len(after)): key for tile, key in tiles.items()
        }
        chunks = (*zip(before), *(self.cuts[axis] for axis in kept), *zip(after))
        graph = HighLevelGraph.from_collections(name, tasks, self.steps)
        return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtype))

    def now(self, array: Any) -> Any:
        return array.compute()


class Layer:
    def __init__(self, title: str) -> None:
        self.name = f"yoke_{title}-{uuid.uuid4().hex}"
        self.tasks: dict[Any, Any] = {}

    def add(self, step: Step, *keys: Any) -> tuple[str, int]:
        key = self.name, len(self.tasks)
        self.tasks[key] = step, *keys
        return key


def run_part(
    part: Step, box: Box, checks: list[tuple[str, bool]], blocks: list[Any], *known: Any
) -> Any:
    pairs = zip(blocks, checks, strict=True)
    return part(box, [checked(block, *check) for block, check in pairs], *known)


def as_dask(source: Source, chunks: Any) -> Any:
    if source.is_lazy:
        return source.array.rechunk(chunks)
    return da.from_array(source.array, chunks, name=False, meta=np.ndarray)

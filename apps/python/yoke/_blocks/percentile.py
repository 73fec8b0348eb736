"""Exact percentiles. A lane is the elements that one percentile is of."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import yoke

from .. import _core
from .._meaning import is_in_blocks
from .._operand import small
from .._output import deliver
from .._percentile import POSITIONS, ROUNDINGS
from . import ranks
from .grid import Grid, Tiles
from .shapes import USUAL, Box
from .source import Source
from .start import axes_of, grid_for, require_out, with_axes

# Where a block has parts of more lanes than this, a digit has 8 bits and not 16.
MANY_LANES = 64


class Lane(NamedTuple):
    """What the passes have found. Nothing is wanted of a lane that has a NaN."""

    size: int
    wanted: list[ranks.Wanted]  # The elements below each percentile, and then those above.


class Counts(NamedTuple):
    tables: ranks.Tables
    has_nan: bool


class Percents(NamedTuple):
    q: NDArray[Any]
    method: str
    dtype: np.dtype[Any]  # Of the result.

    def places(self, size: int) -> NDArray[Any]:
        """Of each percentile among that many sorted elements, which may be between two."""
        shares = self.q.ravel() / 100
        if self.method == "inverted_cdf":
            return np.asarray(np.ceil(shares * size - 1).clip(0))
        alpha, beta = POSITIONS.get(self.method, (1, 1))
        places = (shares * (size + 1 - alpha - beta) + (alpha - 1)).clip(0, size - 1)
        return np.array(list(map(ROUNDINGS.get(self.method, float), places)))

    def first_wanted(self, counts: Counts) -> Lane:
        size = int(counts.tables[0].sum())
        if not size:
            raise ValueError("there are no samples, and so no percentiles")
        places = self.places(size)
        around = [] if counts.has_nan else [*np.floor(places), *np.ceil(places)]
        return Lane(size, [ranks.Wanted(0, int(rank)) for rank in around])

    def of(self, lane: Lane, dtype: np.dtype[Any]) -> Any:
        if not lane.wanted:
            return np.nan if self.q.size else 0
        ends = ranks.values_of([each.beginning for each in lane.wanted], dtype)
        if self.method not in (*POSITIONS, "midpoint"):
            return ends[: self.q.size].reshape(self.q.shape)
        shares = [0.5] * self.q.size if self.method == "midpoint" else self.places(lane.size) % 1
        return _core.between(ends.astype(float), list(shares)).reshape(self.q.shape)


def percentile(
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
    **options: Any,
) -> Any:
    if not is_in_blocks(a) or weights is not None:
        return NotImplemented
    values, q = Source(a, "a"), small(q, "q")
    shape, axes = values.shape, axes_of(axis, values.shape)
    fits = math.prod(shape[each] for each in axes) * values.dtype.itemsize <= USUAL
    whole_lanes = [length if each in axes else 1 for each, length in enumerate(shape)]
    grid = grid_for("percentile", [values], options, whole_lanes if fits else None)
    function: Any = functools.partial(yoke.percentile, q=q, method=method, **options)
    dtype, before, kept = function(values.stand_in(), axis=axis).dtype, np.shape(q), grid.kept(axes)
    require_out(out, shape, axes, keepdims, before)

    if fits:
        tiles = grid.fold(
            axes, lambda _, blocks: [function(blocks[0], axis=axes)], list.__add__, lambda x: x[0]
        )
    else:
        bincount = functools.partial(yoke.bincount, **options)
        tiles = searched(grid, axes, Percents(np.asarray(q, float), method, dtype), bincount)
    result = with_axes(grid.array(tiles, dtype, before, kept), axes, keepdims, len(before))
    return result if out is None else deliver(grid.now(result), out)


def searched(
    grid: Grid, axes: Sequence[int], percents: Percents, bincount: Callable[..., Any]
) -> Tiles:
    """For lanes that no block holds. A tile's value is an array of its `Lane`s, until the end."""
    dtype, kept = grid.sources[0].dtype, grid.kept(axes)
    is_narrow = dtype.itemsize == 1 or math.prod(max(grid.cuts[x]) for x in kept) > MANY_LANES
    digit = 8 if is_narrow else 16

    def part(rest: int, _: Box, blocks: list[Any], lanes: Any = None) -> Any:
        block = blocks[0].transpose(*kept, *axes)
        found = np.empty(block.shape[: len(kept)], object)
        for index in np.ndindex(found.shape):
            values = np.ma.compressed(block[index])
            beginnings = (
                {each.beginning for each in lanes[index].wanted} if lanes is not None else {0}
            )
            has_nan = lanes is None and dtype.kind == "f" and bool(np.isnan(values).any())
            tables = ranks.counted(ranks.keys_of(values), beginnings, rest, digit, bincount)
            found[index] = Counts(tables, has_nan)
        return found

    def finish(rest: int, counts: Any, lanes: Any = None) -> Any:
        found = np.empty(counts.shape, object)
        for index, each in np.ndenumerate(counts):
            size, wanted = percents.first_wanted(each) if lanes is None else lanes[index]
            found[index] = Lane(size, ranks.advanced(wanted, each.tables))
        if rest:
            return found
        values = np.empty((*percents.q.shape, *found.shape), percents.dtype)
        for index, lane in np.ndenumerate(found):
            values[(..., *index)] = percents.of(lane, dtype)
        return values[()]

    known: list[Tiles] = []
    for rest in reversed(range(0, 8 * dtype.itemsize, digit)):
        steps = functools.partial(part, rest), joined, functools.partial(finish, rest)
        known = [grid.fold(axes, *steps, *known)]
    return known[0]


def joined(a: Any, b: Any) -> NDArray[Any]:
    both = np.empty(a.shape, object)
    for index, ours in np.ndenumerate(a):
        tables = {key: table + b[index].tables[key] for key, table in ours.tables.items()}
        both[index] = Counts(tables, ours.has_nan or b[index].has_nan)
    return both

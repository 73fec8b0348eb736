"""Histograms and bincount. Where the data decides the edges, a first pass finds its extremes."""

import builtins
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import yoke

from .._counting import added, of_one_sign, require_totals
from .._histogram import densities, is_scalar
from .._meaning import LISTS, is_in_blocks
from .._operand import small
from .grid import Grid, Tiles
from .shapes import Box
from .source import Source
from .start import axes_of, grid_for
from .totals import add, narrowed, total_of


class Bins(NamedTuple):
    """For each axis the edges, and the arguments that give them for any block."""

    edges: list[NDArray[Any]]
    bins: list[Any]
    range: list[Any]


class Inputs(NamedTuple):
    """Which of a call's blocks is what. The samples come first, then the weights, then the mask."""

    samples: int
    weights: int
    is_table: bool  # The samples are one array, with a column for each axis.
    is_list: bool  # The weights are.

    def split(self, blocks: list[Any]) -> tuple[list[Any], Any, Any]:
        end = self.samples + self.weights
        columns = list(blocks[0].T) if self.is_table else blocks[: self.samples]
        weights = blocks[self.samples : end]
        mask = next(iter(blocks[end:]), None)
        return columns, weights if self.is_list else next(iter(weights), None), mask


def gathered(samples: list[Source], weights: Any, mask: Any) -> tuple[list[Source], Inputs]:
    first = samples[0]
    is_list = isinstance(weights, LISTS) and {getattr(x, "shape", ()) for x in weights} == {
        first.span or None
    }
    each = list(weights) if is_list else [weights] * (weights is not None)
    sources = [first, *(other.beside(first) for other in samples[1:])]
    sources += [Source(one, "weights").beside(first, may_stack=not is_list) for one in each]
    if mask is not None:
        sources.append(Source(mask, "mask", may_miss=False).over(first))
    return sources, Inputs(len(samples), len(each), None in first.axes, is_list)


def widened(weights: Any) -> Any:
    """One array, of a type whose sums for a block are not rounded to float32."""
    if isinstance(weights, list):
        weights = (np.ma if any(map(np.ma.is_masked, weights)) else np).stack(of_one_sign(weights))
    is_float = weights is not None and weights.dtype.kind == "f"
    return weights.astype(np.float64, copy=False) if is_float else weights


def count_one(columns: list[Any], bins: Any, range: Any, **more: Any) -> tuple[Any, list[Any]]:
    """`histogram`, with the signature of `histogramdd`."""
    counts, edges = yoke.histogram(columns[0], bins[0], range[0], **more)
    return counts, [edges]


def histogram(a: Any, bins: Any = 10, range: Any = None, *rest: Any, **more: Any) -> Any:
    if not is_in_blocks(a) or isinstance(bins, str):
        return NotImplemented
    counts, [edges] = counted("histogram", [Source(a, "a")], [bins], [range], *rest, **more)
    return counts, edges


def histogram2d(x: Any, y: Any, bins: Any = 10, *rest: Any, **more: Any) -> Any:
    if not (is_in_blocks(x) or is_in_blocks(y)):
        return NotImplemented
    bins = bins if is_scalar(bins) or len(bins) <= 2 else [bins, bins]
    counts, edges = counted("histogram2d", [Source(x, "x"), Source(y, "y")], bins, *rest, **more)
    return counts, *edges


def histogramdd(sample: Any, *rest: Any, **more: Any) -> Any:
    columns = sample if isinstance(sample, LISTS) else [sample]
    if not any(map(is_in_blocks, columns)):
        return NotImplemented
    samples = [Source(each, "sample") for each in columns]
    if columns is not sample and len(sample.shape) > 2:
        raise ValueError("sample must have a row for each point, or be a sequence of arrays")
    if columns is not sample and len(sample.shape) == 2:
        samples[0].axes = 0, None
    return counted("histogramdd", samples, *rest, **more)


def counted(
    title: str,
    samples: list[Source],
    /,
    bins: Any = 10,
    range: Any = None,
    density: Any = None,
    weights: Any = None,
    *,
    mask: Any = None,
    axis: Any = None,
    add_to: Any = None,
    **options: Any,
) -> tuple[Any, list[Any]]:
    """A histogram of one axis or more, with the arguments and the results of `histogramdd`."""
    sources, inputs = gathered(samples, weights, mask)
    grid = grid_for(title, sources, options)
    axes = axes_of(axis, grid.shape)
    function: Any = count_one if title == "histogram" else yoke.histogramdd
    count = functools.partial(function, **options)
    columns, weights, mask = inputs.split([each.stand_in() for each in sources])
    mask = None if mask is None else np.ones_like(mask)  # No samples would give other edges.
    bins, range = small(bins, "bins"), small(range, "range")
    bins = [bins] * len(columns) if is_scalar(bins) else list(bins)
    range = [None] * len(columns) if range is None else list(range)
    model, edges = count(columns, bins, range, weights=weights, mask=mask, axis=axis)
    is_open = any(is_scalar(n) and ends is None for n, ends in zip(bins, range, strict=True))
    kept = grid.kept(axes)
    before, after = model.shape[: -len(kept) - len(edges)], model.shape[-len(edges) :]
    dtype = model.dtype
    if add_to is not None:
        dtype = np.dtype(np.intp if weights is None else float if dtype.kind == "f" else dtype)
        require_totals(add_to, density, not is_open)
        shape = (*before, *(grid.shape[each] for each in kept), *after)
        added(np.broadcast_to(dtype.type(0), shape), add_to)  # A mistake shows before the pass.

    def part(_: Box, blocks: list[Any], found: Bins) -> Any:
        columns, weights, mask = inputs.split(blocks)
        call = functools.partial(count, columns, found.bins, found.range, mask=mask, axis=axis)
        return total_of(lambda amounts: call(weights=amounts)[0], widened(weights))

    def finish(total: Any, found: Bins) -> Any:
        counts = narrowed(total, dtype, "a sum of weights")
        return densities(counts, found.edges) if density else counts

    if is_open:
        settled = found_bins(grid, inputs, count, bins, range, options)
    else:
        settled = grid.apply(lambda: Bins(edges, bins, range))
    tiles = grid.fold(axes, part, add, finish, settled)
    counts = grid.array(tiles, np.dtype(float) if density else dtype, before, kept, after)
    every = [edges_of(grid, settled, index, each) for index, each in enumerate(edges)]
    if add_to is None:
        return counts, every
    return added(grid.now(counts), add_to), edges


def found_bins(
    grid: Grid, inputs: Inputs, count: Callable[..., Any], bins: Any, range: Any, options: Any
) -> Tiles:
    def extremes(values: Any) -> Any:
        """Two samples that give the edges that all would, or none."""
        ends = [find(values, **options) for find in (yoke.min, yoke.max) if values.size]
        return np.array(ends, values.dtype)

    def part(_: Box, blocks: list[Any]) -> list[Any]:
        return list(map(extremes, shown(*inputs.split(blocks))))

    def join(a: list[Any], b: list[Any]) -> list[Any]:
        return [extremes(np.concatenate(pair)) for pair in zip(a, b, strict=True)]

    def finish(columns: list[Any]) -> Bins:
        edges = count(columns, bins, range)[1]
        # Even bins are quicker to count in than a list of edges, if they are the same.
        even = [len(x) - 1 for x in edges], [(x[0].item(), x[-1].item()) for x in edges]
        try:
            is_even = all(map(np.array_equal, count(columns, *even)[1], edges))
        except ValueError:
            is_even = False
        return Bins(edges, *even) if is_even else Bins(edges, edges, [None] * len(edges))

    return grid.fold(builtins.range(len(grid.shape)), part, join, finish)


def shown(columns: list[Any], weights: Any, mask: Any) -> list[Any]:
    """The samples that no mask leaves out."""
    shape = columns[0].shape
    masked = filter(np.ma.is_masked, [*columns, weights])
    hidden = [each.mask.reshape(-1, *shape).any(0) for each in masked]
    if mask is not None:
        hidden.append(np.ma.filled(mask, 0) == 0)
    keep = ~np.broadcast_to(functools.reduce(operator.or_, hidden), shape) if hidden else ...
    return [np.asarray(each)[keep] for each in columns]


def edges_of(grid: Grid, settled: Tiles, axis: int, model: NDArray[Any]) -> Any:
    tiles = grid.apply(lambda found: found.edges[axis], settled)
    return grid.array(tiles, model.dtype, model.shape)


def bincount(
    x: Any,
    /,
    weights: Any = None,
    minlength: Any = 0,
    *,
    mask: Any = None,
    add_to: Any = None,
    **options: Any,
) -> Any:
    if not is_in_blocks(x):
        return NotImplemented
    sources, inputs = gathered([Source(x, "x")], weights, mask)
    grid = grid_for("bincount", sources, options)
    minlength = small(minlength, "minlength")

    def part(_: Box, blocks: list[Any]) -> Any:
        [values], weights, mask = inputs.split(blocks)
        return yoke.bincount(values, weights, minlength, mask=mask, **options)

    def join(a: Any, b: Any) -> Any:
        return add(lengthened(a, b.shape[-1]), lengthened(b, a.shape[-1]))

    model = part((), [each.stand_in() for each in sources])
    if add_to is not None:
        require_totals(add_to)
        added(np.zeros(model.shape[:-1] + add_to.shape[-1:], model.dtype), add_to)
    tiles = grid.fold([0], part, join, lambda total: total)
    counts = grid.array(tiles, model.dtype, model.shape[:-1], after=[np.nan])
    if add_to is None:
        return counts
    return added(lengthened(grid.now(counts), add_to.shape[-1]), add_to)


def lengthened(counts: NDArray[Any], length: int) -> NDArray[Any]:
    more = length - counts.shape[-1]
    return np.pad(counts, [(0, 0)] * (counts.ndim - 1) + [(0, more)]) if more > 0 else counts

"""What the functions share: the choice of who takes their steps, and the axes of a result."""

from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .._output import require_writable
from .grid import Grid
from .progress import Progress
from .source import Source
from .stream import Stream


def grid_for(
    title: str,
    sources: Sequence[Source],
    options: dict[str, Any],
    least: Sequence[int] | None = None,
) -> Grid:
    """Leaves in `options` those that each block's call takes."""
    if not any(each.is_lazy for each in sources):
        return Stream(sources, least, Progress(title, bool(options.pop("progress", False))))
    require_lazy(options)
    from .graph import Graph  # It imports dask, which only some programs have.

    return Graph(sources, least, title)


def require_lazy(options: dict[str, Any]) -> None:
    if options.pop("progress", False):
        raise ValueError("dask computes this result, so use its progress bar, not progress=True")
    if options.get("observers"):
        raise ValueError("observers serve one call at a time, and dask makes many at once")


def axes_of(axis: Any, shape: Sequence[int]) -> tuple[int, ...]:
    every = range(len(shape))
    return tuple(sorted(every if axis is None else normalize_axis_tuple(axis, len(shape), "axis")))


def with_axes(result: Any, axes: Sequence[int], keepdims: bool, before: int = 0) -> Any:
    """`keepdims` puts back the axes that were reduced. They come after `before` others."""
    if not (keepdims and axes):
        return result
    places = range(-before, result.ndim + len(axes) - before)
    return result[tuple(None if place in axes else slice(None) for place in places)]


def require_out(
    out: Any, shape: Sequence[int], axes: Sequence[int], keepdims: bool, before: Sequence[int] = ()
) -> None:
    """Finds a mistake in a reduction's `out` before the data is read, and not after."""
    lengths = [1 if at in axes else n for at, n in enumerate(shape) if keepdims or at not in axes]
    if out is not None:
        require_writable(out, (*before, *lengths))

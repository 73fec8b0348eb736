from __future__ import annotations  # Or each call would evaluate those of its inner functions.

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._array import holds_arrays
from ._call import Options, Unpack
from ._counting import Counting
from ._operand import ArrayArgument, small
from ._output import deliver, require_writable

# Those that interpolate, by the alpha and beta of Hyndman and Fan (1996).
POSITIONS = {
    "linear": (1, 1),
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
ROUNDINGS: dict[str, Callable[[float], int]] = {
    "lower": math.floor,
    "higher": math.ceil,
    "nearest": round,
}
METHODS = (*POSITIONS, *ROUNDINGS, "midpoint", "inverted_cdf")

MOST_AT_ONCE = 1 << 21  # Of the results. The core holds a few words for each.
MOST_SORTED = 1 << 15


@holds_arrays()
def percentile(
    a: Any,
    q: ArrayLike,
    axis: int | Sequence[int] | None = None,
    out: NDArray[Any] | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
    **options: Unpack[Options],
) -> Any:
    """The percentiles `q`, from 0 to 100, as `numpy.percentile` gives them.

    It has all of numpy's methods but averaged_inverted_cdf and closest_observation. Only
    inverted_cdf takes weights. The array is never changed, whatever `overwrite_input` says.
    """
    if method not in METHODS:
        raise NotImplementedError(
            f"method={method!r} is not supported; the methods are {', '.join(METHODS)}"
        )
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"only method='inverted_cdf' takes weights, and not {method!r}")
    q = small(q, "q")
    given = np.asarray(q, float)
    percents = given.ravel().tolist()
    if not all(0 <= percent <= 100 for percent in percents):
        raise ValueError("each of q must be from 0 to 100")
    samples = ArrayArgument(a, "a")
    whole = samples.shape
    axes = normalize_axis_tuple(range(len(whole)) if axis is None else axis, len(whole), "axis")
    kept = [1 if index in axes else length for index, length in enumerate(whole)]
    shape = (*given.shape, *(n for index, n in enumerate(kept) if keepdims or index not in axes))
    if out is not None:
        if not shape and np.size(out) == 1:
            shape = np.shape(out)
        require_writable(out, shape)
    if samples.hidden is not None:
        if len(axes) < len(whole) or weights is not None:
            raise NotImplementedError("a masked array takes no axis and no weights here")
        samples = ArrayArgument(samples.host("a mask")[~samples.hidden], "a")
    if math.prod(shape) > MOST_AT_ONCE and (longest := max(kept, default=1)) > 1:
        along = kept.index(longest)
        if samples.home:
            options.setdefault("runtime", samples.home)
        if weights is not None:
            weigh = ArrayArgument(weights, "weights")
            if weigh.shape != whole:
                raise ValueError("weights should have the same shape as a.")
            weights = weigh.given
        cuts = slice(longest // 2), slice(longest // 2, None)
        halves = [
            percentile(
                samples.given[index],
                q,
                axes,
                None,
                False,
                method,
                True,
                weights=weights if weights is None else weights[index],
                **options,
            )
            for index in [(*[slice(None)] * along, cut) for cut in cuts]
        ]
        return deliver(np.concatenate(halves, given.ndim + along).reshape(shape), out)
    is_short = math.prod([whole[index] for index in axes]) <= MOST_SORTED and weights is None
    if is_short and len(axes) < len(whole) and not isinstance(samples.data, _core.Cached):
        # The core sorts short groups if they follow one another.
        samples.transpose([*(index for index in range(len(whole)) if index not in axes), *axes])
        axis = tuple(range(-len(axes), 0))
    counting = Counting([samples], weights, None, axis if len(axes) < len(whole) else None, options)
    if counting.is_stacked:
        raise ValueError("weights should have the same shape as a.")
    length = samples.size // (math.prod(kept) or 1)
    if not length and 0 not in shape:
        raise ValueError("there are no samples, and so no percentiles")

    def samples_at(reached: list[float]) -> NDArray[Any]:
        """For each percent a row, with the first sample of each group at which it is reached."""
        if 0 in shape:
            return np.empty((len(reached), 0), samples.source_dtype)
        weighs = [each.source(counting.call) for each in counting.weighs]
        chosen = counting.samples([samples.source(counting.call)], weighs)
        found = _core.percentiles(counting.call, chosen, reached)
        return found.reshape(-1, len(reached)).T

    def samples_of_rank(ranks: list[int]) -> NDArray[Any]:
        return samples_at([(rank + 0.5) * 100 / (length or 1) for rank in ranks])

    dtype = samples.dtype.newbyteorder("=")
    alpha, beta = POSITIONS.get(method, (1, 1))
    places = [percent / 100 * (length + 1 - alpha - beta) + (alpha - 1) for percent in percents]
    places = [max(min(place, length - 1), 0) for place in places]
    if method == "inverted_cdf":
        result = samples_at(percents)
    elif method in ROUNDINGS:
        result = samples_of_rank(list(map(ROUNDINGS[method], places)))
    else:
        ends = samples_of_rank([*map(math.floor, places), *map(math.ceil, places)])
        shares = [0.5 if method == "midpoint" else place % 1 for place in places]
        result = _core.between(ends.astype(float, order="C"), shares)
        weak = type(q) in (int, float)
        dtype = np.result_type(dtype, 0.0 if weak else np.true_divide(q, 100).dtype)
    return deliver(result.astype(dtype, copy=False).reshape(shape)[()], out)

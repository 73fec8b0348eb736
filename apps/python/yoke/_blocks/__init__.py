"""The functions, for arrays that are not in memory: each calls its namesake on one block at a time.

zarr and h5py arrays are streamed, and dask arrays give a lazy result. A function here gives
NotImplemented for a call that needs the whole array at once.
"""

from collections.abc import Callable
from typing import Any

from . import count, move, percentile, reduce

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "bincount": count.bincount,
    "compact": move.compact,
    "histogram": count.histogram,
    "histogram2d": count.histogram2d,
    "histogramdd": count.histogramdd,
    "matmul": move.matmul,
    "max": reduce.max,
    "min": reduce.min,
    "pad": move.pad,
    "percentile": percentile.percentile,
    "sum": reduce.sum,
    "unpad": move.unpad,
}

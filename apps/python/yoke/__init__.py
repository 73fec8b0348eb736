"""Your own loops, histograms, padding, reductions and products, on CPU threads and a GPU at once.

    counts, edges = yoke.histogram(image, bins=256, range=(0, 256))
    yoke.for_each(blur, image.shape, yoke.read(image, halo=1), yoke.write(blurred))

The functions take numpy's arguments, and the keywords that `Options` lists. Their data can be
anything that numpy makes an array of, a `yoke.array`, or a PyTorch or CuPy array on the GPU. An
array that means more than its numbers, as one with units does, is honoured or refused.
"""

from ._access import Access, overwrite, read, read_all, sum_into, update, write
from ._array import Array, array
from ._body.signature import CompileError
from ._call import Options, Report, default_runtime, last_report
from ._compact import compact
from ._core import Runtime, Stats, Trace
from ._core import version as __version__
from ._histogram import bincount, histogram, histogram2d, histogramdd
from ._loops import Chain, Pending, for_each, transform_reduce
from ._matmul import matmul
from ._pad import pad, unpad
from ._percentile import percentile
from ._plugins import load_plugin
from ._reduce import max, min, sum

__all__ = [
    "Access",
    "Array",
    "Chain",
    "CompileError",
    "Options",
    "Pending",
    "Report",
    "Runtime",
    "Stats",
    "Trace",
    "__version__",
    "array",
    "bincount",
    "compact",
    "default_runtime",
    "for_each",
    "histogram",
    "histogram2d",
    "histogramdd",
    "last_report",
    "load_plugin",
    "matmul",
    "max",
    "min",
    "overwrite",
    "pad",
    "percentile",
    "read",
    "read_all",
    "sum",
    "sum_into",
    "transform_reduce",
    "unpad",
    "update",
    "write",
]

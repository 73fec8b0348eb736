"""Arrays that stay on the GPU from one call to the next."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._call import default_runtime


class Array:
    """Host memory with a cache on the GPU. `yoke.array` makes one, and `numpy.asarray` a copy."""

    def __init__(
        self, shape: tuple[int, ...], dtype: DTypeLike, runtime: _core.Runtime | None = None
    ) -> None:
        """All zeros."""
        self._shape = tuple(shape)
        self._dtype = np.dtype(dtype).newbyteorder("=")
        kind, bits = self._dtype.kind.replace("b", "u"), 8 * self._dtype.itemsize
        if kind not in "uif" or (kind == "f" and bits not in (32, 64)):
            raise TypeError(f"a yoke.Array cannot have the dtype {self._dtype}")
        if min(self._shape, default=0) < 0:
            raise ValueError(f"the shape {self._shape} has a negative length")
        self._runtime = runtime or default_runtime()
        self._memory = _core.Cached(self._runtime, self.size, f"{kind}{bits}")
        self._process = os.getpid()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no axes has no length")
        return self._shape[0]

    def __getitem__(self, index: Any) -> Any:
        """A copy of those elements, as numpy's."""
        return self._host()[index].copy()

    def __setitem__(self, index: Any, values: ArrayLike) -> None:
        """The next call brings all of the array to the GPU again."""
        self._host(to_edit=True)[index] = values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a yoke.Array becomes a numpy array only by a copy")
        return np.array(self._host(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self._host(),)

    def __repr__(self) -> str:
        return f"yoke.Array(shape={self._shape}, dtype={self._dtype})"

    def _host(self, to_edit: bool = False) -> NDArray[Any]:
        return self._memory.host(to_edit).view(self._dtype).reshape(self._shape)


def array(
    a: ArrayLike, dtype: DTypeLike | None = None, *, runtime: _core.Runtime | None = None
) -> Array:
    """A copy of `a` that stays on the GPU between calls, as far as it fits there.

    It pays from about the third call. `pad` and `matmul` of such an array give another.
    """
    if np.ma.is_masked(a):
        raise TypeError("a yoke.Array has no mask; keep one in an array of its own, for mask=")
    source = np.asarray(a, dtype)
    kept = Array(source.shape, source.dtype, runtime)
    kept[...] = source
    return kept

"""Any kind of array, as the core takes it; and the arrays that results go into."""

import math
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._array import Array
from ._call import default_runtime

# DLPack's numbers for the kinds of memory, and for CUDA's default stream.
CPU, CUDA, PINNED = 1, 2, 3
DEFAULT_STREAM = 1

Data: TypeAlias = NDArray[Any] | _core.Cached | _core.Foreign


class Operand:
    """`data` is on the host, in any order; or else it is contiguous, and `home` is its runtime."""

    __slots__ = ("data", "dtype", "given", "hidden", "home", "name", "shape")

    def __init__(self, given: Any, name: str) -> None:
        self.given = given
        self.name = name
        self.home: _core.Runtime | None = None
        self.hidden: NDArray[np.bool] | None = None  # The mask of a masked array.
        self.data: Data
        self.shape: tuple[int, ...]
        self.dtype: np.dtype[Any]
        if type(given) is np.ndarray:
            self.use(given)
        elif isinstance(given, Array):
            self._take_array(given)
        elif isinstance(given, np.ndarray) or not hasattr(given, "__dlpack_device__"):
            self.use(np.asarray(given))
            if np.ma.is_masked(given):
                self.hidden = np.ma.getmaskarray(given)
        else:
            self._take_dlpack(given)

    def use(self, data: NDArray[Any]) -> None:
        # What numpy computes from an array with no axes is not an array.
        self.data, self.shape, self.dtype = np.asarray(data), data.shape, data.dtype

    def _take_array(self, given: Array) -> None:
        if given._process != os.getpid():  # The GPU's copy is the parent's.
            self.use(given._host())
            return
        self.data, self.shape, self.dtype = given._memory, given.shape, given.dtype
        self.home = given._runtime

    def _take_dlpack(self, given: Any) -> None:
        if getattr(given, "requires_grad", False):
            raise TypeError(f"{self.name} requires a gradient, which yoke lacks; give its detach()")
        kind, device = given.__dlpack_device__()
        if kind in (CPU, PINNED):
            self.use(np.asarray(given) if hasattr(given, "__array__") else np.from_dlpack(given))
            return
        if kind != CUDA:
            raise TypeError(f"{self.name} is neither in host memory nor in a CUDA device's own")
        foreign = borrow(given)
        if not foreign.contiguous:
            with on_device_of(given):
                packed = given.contiguous() if hasattr(given, "contiguous") else given.copy()
            foreign = borrow(packed)
        if not foreign.dtype:
            raise TypeError(f"{self.name} has the dtype {given.dtype}, which is not supported")
        self.data, self.shape, self.dtype = foreign, tuple(foreign.shape), np.dtype(foreign.dtype)
        self.home = default_runtime(device)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_fortran(self) -> bool:
        data = self.data
        return isinstance(data, np.ndarray) and data.flags.fnc

    def host(self, why: str) -> NDArray[Any]:
        """For the step `why`, which only numpy can take."""
        if isinstance(self.data, _core.Foreign):
            raise NotImplementedError(f"{why} is not supported while {self.name} is on the GPU")
        return self.data if isinstance(self.data, np.ndarray) else self.given._host()

    def transpose(self, axes: list[int] | None = None) -> None:
        self.use(self.host("this axis").transpose(axes))

    def require_numbers(self) -> None:
        if self.dtype.kind not in "buif" or self.dtype.itemsize > 8:
            raise TypeError(f"{self.name} has the dtype {self.dtype}, which is not supported")

    def numbers(self, dtype: DTypeLike | None = None) -> Data:
        """In C order, as `dtype` or the nearest that the core has. Copied only if need be."""
        self.require_numbers()
        wanted = np.dtype(self.dtype if dtype is None else dtype).newbyteorder("=")
        if wanted == np.float16:
            wanted = np.dtype(np.float32)
        if wanted == self.dtype and not isinstance(self.data, np.ndarray):
            return self.data
        return packed(self.host(f"the dtype {self.dtype}"), wanted)

    def bits(self) -> Data:
        """In C order, for an operation that only moves elements."""
        if self.dtype.hasobject or self.dtype.itemsize not in (1, 2, 4, 8):
            raise TypeError(f"{self.name} has the dtype {self.dtype}, which is not supported")
        if not isinstance(self.data, np.ndarray):
            return self.data
        return packed(self.data.view(f"u{self.dtype.itemsize}"), None)


def on_device_of(given: Any) -> AbstractContextManager[Any]:
    """Makes the array's device its library's current one."""
    if hasattr(given, "is_cuda"):
        return sys.modules["torch"].cuda.device(given.device)  # type: ignore[no-any-return]
    return given.device if type(given).__module__.startswith("cupy") else nullcontext()


def borrow(given: Any) -> _core.Foreign:
    """The producer puts the default stream behind its work, and a run comes behind that."""
    with on_device_of(given):
        return _core.Foreign(given.__dlpack__(stream=DEFAULT_STREAM))


def packed(data: NDArray[Any], dtype: DTypeLike | None) -> NDArray[Any]:
    data = np.asarray(data, dtype, order="C")
    return data if data.flags.aligned else data.copy()


def home_of(*operands: Operand | None) -> _core.Runtime | None:
    return next((each.home for each in operands if each and each.home), None)


def empty_like(like: Operand, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Operand:
    """An array of the same library, in the same kind of memory."""
    given = like.given
    if isinstance(like.data, _core.Cached):
        return Operand(Array(shape, dtype, like.home), "out")
    if not isinstance(like.data, _core.Foreign):
        return Operand(np.empty(shape, dtype), "out")
    if dtype != like.dtype:
        raise TypeError(f"on the GPU, {like.name} must have the dtype of the result, {dtype}")
    if hasattr(given, "new_empty"):
        return Operand(given.new_empty(shape), "out")
    if type(given).__module__.partition(".")[0] != "cupy":
        raise TypeError(f"give out=, since yoke cannot make a {type(given).__name__}")
    with given.device:
        return Operand(sys.modules["cupy"].empty(shape, dtype), "out")


def output(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], *inputs: Operand) -> Operand:
    """Where to put a result: `out` if the core can write it, or else a new array for `deliver`."""
    if out is not None:
        target = Operand(out, "out")
        if target.shape != shape:
            raise ValueError(f"out has the shape {target.shape}, and the result has {shape}")
        if not isinstance(target.data, np.ndarray):
            if target.dtype != dtype:
                raise TypeError(f"out has the dtype {target.dtype}, and the result has {dtype}")
            if isinstance(target.data, _core.Foreign) and not borrow(out).contiguous:
                raise ValueError("on the GPU, out must be contiguous")
            return target
        if not isinstance(out, np.ndarray):
            raise TypeError(
                f"out cannot be a {type(out).__name__} in host memory; give a numpy array"
            )
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        on_host = (each.data for each in inputs if isinstance(each.data, np.ndarray))
        overlaps = any(np.may_share_memory(out, data) for data in on_host)
        fits = target.dtype == dtype and out.flags.carray and not overlaps
        return target if fits else Operand(np.empty(shape, dtype), "out")
    return empty_like(next((each for each in inputs if each.home), inputs[0]), shape, dtype)


def deliver(result: Any, out: Any) -> Any:
    if out is None or out is result:
        return result
    np.copyto(out, result)
    return out

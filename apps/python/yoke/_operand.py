"""Any kind of array, as the core takes it; and the arrays that results go into."""

import math
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._array import Array, owner_of
from ._call import default_runtime
from ._meaning import PLAIN_ARRAYS, Labels, Plain, is_cupy, is_tensor, on_host, unwrap

# DLPack's numbers for the kinds of memory, and for CUDA's default stream.
CPU, CUDA, PINNED = 1, 2, 3
DEFAULT_STREAM = 1

Data: TypeAlias = NDArray[Any] | _core.Cached | _core.Foreign


class ArrayArgument:
    """`data` is on the host, in any order; or else it is contiguous, and `home` is its runtime."""

    __slots__ = ("data", "dtype", "given", "hidden", "home", "labels", "name", "shape")

    def __init__(self, given: Any, name: str) -> None:
        self.given = given
        self.name = name
        self.home: _core.Runtime | None = None
        self.hidden: NDArray[np.bool] | None = None  # The mask of a masked array.
        self.labels: Labels | None = None
        self.data: Data
        self.shape: tuple[int, ...]
        self.dtype: np.dtype[Any]
        if type(given) is np.ndarray:
            self.use(given)
            return
        self.given, self.labels = unwrap(given, name)
        if isinstance(self.given, Array):
            self._take_array(self.given)
        elif isinstance(self.given, np.ndarray):
            self.use(np.asarray(self.given))
            if np.ma.is_masked(self.given):
                self.hidden = np.ma.getmaskarray(self.given)
        else:
            self._take_dlpack(self.given)

    def use(self, data: NDArray[Any]) -> None:
        # What numpy computes from an array with no axes is not an array.
        self.data, self.shape, self.dtype = np.asarray(data), data.shape, data.dtype

    def _take_array(self, given: Array) -> None:
        if given._store.is_inherited:
            self.use(given._fetch())
            return
        self.data, self.shape, self.dtype = given._store.memory, given.shape, given.dtype
        self.home = given._store.runtime

    def _take_dlpack(self, given: Any) -> None:
        kind, device = given.__dlpack_device__()
        if kind in (CPU, PINNED):
            self.use(on_host(given))
            return
        if kind != CUDA:
            raise TypeError(f"{self.name} is neither in host memory nor in a CUDA device's own")
        foreign = borrow(given)
        if not foreign.contiguous:
            with on_device_of(given):
                packed = given.contiguous() if is_tensor(given) else given.copy()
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
        return self.data if isinstance(self.data, np.ndarray) else self.given._fetch()

    def transpose(self, axes: list[int] | None = None) -> None:
        self.use(self.host("this axis").transpose(axes))

    def require_numbers(self) -> None:
        if self.dtype.kind not in "buif" or self.dtype.itemsize > 8:
            raise TypeError(f"{self.name} has the dtype {self.dtype}, which is not supported")

    def make_true_one(self, call: _core.Call) -> None:
        """The core reads a bool as its byte, which for True may be any but 0. Pillow's is 255."""
        if self.dtype.kind != "b" or not self.size:
            return
        data = self.data
        if isinstance(data, np.ndarray):
            whole = data.T if self.is_fortran else data
            if not whole.flags.c_contiguous:  # It must be copied anyway.
                self.use(np.not_equal(data.view(np.uint8), 0, order="C"))
                return
            data = whole
        if _core.reduce(call, data, "max") <= 1:
            return
        if isinstance(data, _core.Foreign):
            byte = sys.modules["torch"].uint8 if is_tensor(self.given) else np.uint8
            with on_device_of(self.given):
                self._take_dlpack(self.given.view(byte) != 0)
        else:
            self.use(self.host("a bool").view(np.uint8) != 0)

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
    if is_tensor(given):
        return sys.modules["torch"].cuda.device(given.device)  # type: ignore[no-any-return]
    return given.device if is_cupy(given) else nullcontext()


def borrow(given: Any) -> _core.Foreign:
    """The producer puts the default stream behind its work, and a run comes behind that."""
    with on_device_of(given):
        return _core.Foreign(given.__dlpack__(stream=DEFAULT_STREAM))


def packed(data: NDArray[Any], dtype: DTypeLike | None) -> NDArray[Any]:
    data = np.asarray(data, dtype, order="C")
    return data if data.flags.aligned else data.copy()


def home_of(*operands: ArrayArgument | None) -> _core.Runtime | None:
    return next((each.home for each in operands if each and each.home), None)


def empty_like(like: ArrayArgument, shape: tuple[int, ...], dtype: np.dtype[Any]) -> ArrayArgument:
    """An array of the same library, in the same kind of memory."""
    given = like.given
    if isinstance(given, Array) and (like.home or given._store.is_inherited):
        return ArrayArgument(Array(shape, dtype, like.home), "out")
    if not isinstance(like.data, _core.Foreign):
        return ArrayArgument(np.empty(shape, dtype), "out")
    if dtype != like.dtype:
        raise TypeError(f"on the GPU, {like.name} must have the dtype of the result, {dtype}")
    if is_tensor(given):
        return ArrayArgument(given.new_empty(shape), "out")
    if not is_cupy(given):
        raise TypeError(
            f"yoke cannot make a {type(given).__name__}; give a PyTorch or CuPy array as out="
        )
    with given.device:
        return ArrayArgument(sys.modules["cupy"].empty(shape, dtype), "out")


def require_writable(
    out: Any, shape: tuple[int, ...], on_gpu: bool = False, name: str = "out"
) -> None:
    """Only these types are known to be mutable, and to mean no more than the numbers put in them.

    `on_gpu` says whether the result can be written to another library's GPU memory.
    """
    if on_gpu and (is_cupy(out) or (is_tensor(out) and out.is_cuda)):
        if is_tensor(out) and (out.is_neg() or out.is_conj()):
            raise TypeError(f"{name} cannot be a tensor whose negative or conjugate bit is set")
    elif type(out) not in PLAIN_ARRAYS and not isinstance(out, Plain):
        others = ", or a PyTorch or CuPy array on the GPU" if on_gpu else ""
        raise TypeError(
            f"{name} cannot be a {type(out).__name__}, which may be immutable or have a mask or "
            f"units; give a plain numpy array or a yoke.Array{others}"
        )
    elif owner_of(out) is None and not out.flags.writeable:
        raise ValueError(f"{name} is read-only")
    if tuple(out.shape) != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, and the result has {shape}")


def output(
    out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], *inputs: ArrayArgument
) -> ArrayArgument:
    """Where to put a result: `out` if the core can write it, or else a new array for `deliver`."""
    if out is None:
        return empty_like(next((each for each in inputs if each.home), inputs[0]), shape, dtype)
    require_writable(out, shape, on_gpu=True)
    target = ArrayArgument(out, "out")
    if isinstance(target.data, np.ndarray):
        sources = (each.data for each in inputs if isinstance(each.data, np.ndarray))
        overlaps = any(np.may_share_memory(target.data, data) for data in sources)
        fits = target.dtype == dtype and target.data.flags.carray and not overlaps
    elif target.dtype != dtype:
        raise TypeError(f"out has the dtype {target.dtype}, and the result has {dtype}")
    elif isinstance(target.data, _core.Foreign) and not borrow(out).contiguous:
        raise ValueError("on the GPU, out must be contiguous")
    else:
        stores = (each.given._store for each in inputs if isinstance(each.given, Array))
        fits = not isinstance(out, Array) or out._store not in stores
    if isinstance(out, Array):
        out._store.edits += 1
    return target if fits else ArrayArgument(np.empty(shape, dtype), "out")


def deliver(result: Any, out: Any) -> Any:
    if out is None or out is result:
        return result
    if owner_of(out) is None:
        np.copyto(out, result)
    else:
        out[...] = result.astype(out.dtype, casting="same_kind", copy=False)
    return out

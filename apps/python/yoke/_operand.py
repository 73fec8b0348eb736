"""Any kind of array, as the core takes it."""

import math
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._array import Array
from ._call import default_runtime
from ._meaning import LISTS, SCALARS, Labels, bare, is_cupy, is_tensor, library_of, on_host, unwrap

# DLPack's numbers for the kinds of memory, for CUDA's default stream, and for no order at all.
CPU, CUDA, PINNED = 1, 2, 3
DEFAULT_STREAM, NO_STREAM = 1, -1

FLOAT32 = np.dtype(np.float32)
NUMBERS = "?bBhHiIlLqQefd"  # The chars of the dtypes that the core reads.
UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}

Data: TypeAlias = NDArray[Any] | _core.Cached | _core.Foreign
Source: TypeAlias = Data | tuple[Data, tuple[int, ...], str]


class ArrayArgument:
    """`data` is where it lies, with any strides. `home` is its runtime, unless it is on the host.

    If it `is_bfloat`, which numpy lacks, `data` has its bits and `dtype` is float32.
    """

    # Defaults, since each attribute that is set costs a small call some time.
    home: _core.Runtime | None = None
    hidden: NDArray[np.bool] | None = None  # The mask of a masked array.
    labels: Labels | None = None
    is_bfloat = False
    is_plain = False  # The core can take `data` as it is, and there is nothing more to honour.

    data: Data
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, given: Any, name: str) -> None:
        self.given = given
        self.name = name
        if type(given) is np.ndarray and (dtype := given.dtype).char in NUMBERS:
            self.data, self.shape, self.dtype, self.is_plain = given, given.shape, dtype, True
            return
        if foreign := plain_on_gpu(given):
            self._take_foreign(foreign)
            self.is_plain = self.dtype.char in NUMBERS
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
        self.is_plain = False
        self.is_bfloat = data.dtype.kind == "V" and data.dtype.name == "bfloat16"
        if self.is_bfloat:
            self.data, self.dtype = self.data.view(np.uint16), FLOAT32

    def _take_array(self, given: Array) -> None:
        if given._store.is_inherited:
            self.use(given._fetch())
            return
        self.data, self.shape, self.dtype = given._store.memory, given.shape, given.dtype
        self.home = given._store.runtime

    def _take_foreign(self, foreign: _core.Foreign) -> None:
        if not (code := foreign.dtype):
            raise TypeError(f"{self.name} has the dtype {self.given.dtype}, which is not supported")
        self.is_bfloat = code == "bf16"
        self.data, self.shape = foreign, foreign.shape
        self.dtype = FLOAT32 if self.is_bfloat else np.dtype(code)
        self.home = default_runtime(foreign.device)

    def _take_dlpack(self, given: Any) -> None:
        kind = given.__dlpack_device__()[0]
        if kind == CUDA:
            self._take_foreign(borrow(given))
        elif kind not in (CPU, PINNED):
            raise TypeError(f"{self.name} is neither in host memory nor in a CUDA device's own")
        elif is_tensor(given) and given.dtype == sys.modules["torch"].bfloat16:
            self.use(on_host(given.view(sys.modules["torch"].int16)).view(np.uint16))
            self.dtype, self.is_bfloat = FLOAT32, True
        else:
            self.use(on_host(given))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def host(self, why: str) -> NDArray[Any]:
        """For the step `why`, which only numpy can take."""
        data = self.data
        if isinstance(data, _core.Foreign):
            raise NotImplementedError(f"{why} is not supported while {self.name} is on the GPU")
        if not isinstance(data, np.ndarray):
            return self.given._fetch()  # type: ignore[no-any-return]
        return np.asarray(data.astype(np.uint32) << 16).view(FLOAT32) if self.is_bfloat else data

    def transpose(self, axes: Sequence[int]) -> None:
        if list(axes) == sorted(axes):
            return
        if isinstance(self.data, _core.Cached):
            self.use(self.host("these axes"))
        data = self.data
        self.shape = tuple(self.shape[axis] for axis in axes)
        if isinstance(data, _core.Foreign):
            self.data = data.with_axes(self.shape, [data.strides[axis] for axis in axes])
        elif isinstance(data, np.ndarray):
            self.data = data.transpose(axes)

    def broadcast(self, shape: tuple[int, ...]) -> None:
        """Raises ValueError if numpy's rules do not allow it."""
        data = self.data
        if not isinstance(data, _core.Foreign):
            self.use(np.broadcast_to(self.host("broadcasting"), shape))
            return
        if np.broadcast_shapes(self.shape, shape) != shape:
            raise ValueError(f"{self.name} does not broadcast to {shape}")
        steps = [
            step * (length != 1) for length, step in zip(self.shape, data.strides, strict=True)
        ]
        self.data = data.with_axes(shape, [0] * (len(shape) - len(steps)) + steps)
        self.shape = shape

    def require_numbers(self) -> None:
        if self.dtype.char not in NUMBERS:
            raise TypeError(f"{self.name} has the dtype {self.dtype}, which is not supported")

    def source(self, call: _core.Call) -> Source:
        """Its numbers where they lie. The core reads them as `source_dtype`."""
        data = self.data
        if not isinstance(data, _core.Cached):
            return (data, self.shape, "bf16") if self.is_bfloat else data
        # True may be any byte but 0, and Pillow's is 255. Decoding would take an Array home.
        if self.dtype.char == "?" and self.size and _core.reduce(call, data, "max") > 1:
            return data, self.shape, "truth"
        return data, self.shape, "f16" if self.dtype.char == "e" else ""

    @property
    def source_dtype(self) -> np.dtype[Any]:
        """What the core reads its source as."""
        dtype = self.dtype
        if dtype.char in "?e":
            return FLOAT32 if dtype.char == "e" else UNSIGNED[1]
        return dtype if dtype.isnative else dtype.newbyteorder("=")

    def packed(self, dtype: DTypeLike | None = None) -> Data:
        """In C order, as `dtype` or else as it is. Copied only if need be."""
        data = self.data
        wanted = np.dtype(self.dtype if dtype is None else dtype).newbyteorder("=")
        is_converted = wanted != self.dtype or self.is_bfloat
        if isinstance(data, _core.Foreign):
            if data.contiguous and not is_converted:
                return data
            copy = converted_on_gpu(self.given, wanted) if is_converted else self.given
            return borrow(packed_on_gpu(copy))
        if isinstance(data, _core.Cached) and not is_converted:
            return data
        data = np.asarray(self.host("a conversion of its dtype"), wanted, order="C")
        return data if data.flags.aligned else data.copy()

    def bits(self) -> Source:
        """For an operation that only moves elements."""
        data = self.data
        if self.is_plain:
            return data
        if self.dtype.hasobject or self.dtype.itemsize not in UNSIGNED:
            raise TypeError(f"{self.name} has the dtype {self.dtype}, which is not supported")
        if isinstance(data, _core.Cached):
            return data, self.shape, ""
        return data.view(UNSIGNED[data.itemsize]) if isinstance(data, np.ndarray) else data


def plain_on_gpu(given: Any) -> _core.Foreign | None:
    """None unless it is PyTorch's or CuPy's, in a GPU's own memory, and only numbers."""
    kind: type = type(given)
    if not (library := library_of(kind)):
        return None
    if library == "torch" and (
        not given.is_cuda or given.requires_grad or given.is_neg() or given.is_conj()
    ):
        return None
    foreign = borrow(given)
    return foreign if foreign.is_on_gpu else None


def converted_on_gpu(given: Any, dtype: np.dtype[Any]) -> Any:
    """By the array's own library."""
    if is_tensor(given):
        return given.to(getattr(sys.modules["torch"], dtype.name))
    with on_device_of(given):
        return given.astype(dtype)


def packed_on_gpu(given: Any) -> Any:
    """By the array's own library."""
    if is_tensor(given):
        return given.contiguous()
    with on_device_of(given):
        return given.copy()


def on_device_of(given: Any) -> AbstractContextManager[Any]:
    """Makes the array's device its library's current one."""
    if is_tensor(given):
        return sys.modules["torch"].cuda.device(given.device)  # type: ignore[no-any-return]
    return given.device if is_cupy(given) else nullcontext()


def borrow(given: Any) -> _core.Foreign:
    """The producer puts the default stream behind its work, and a run comes behind that."""
    # A library that is on that stream has nothing to do, but is slow to see that.
    if is_tensor(given):
        torch = sys.modules["torch"]
        if torch._C._cuda_getCurrentRawStream(given.get_device()) == 0:
            return _core.Foreign(torch.utils.dlpack.to_dlpack(given))
    elif is_cupy(given):
        cuda = sys.modules["cupy"].cuda
        if cuda.runtime.getDevice() == given.device.id and cuda.get_current_stream().ptr == 0:
            return _core.Foreign(given.__dlpack__(stream=NO_STREAM))
    with on_device_of(given):
        return _core.Foreign(given.__dlpack__(stream=DEFAULT_STREAM))


def home_of(*operands: ArrayArgument | None) -> _core.Runtime | None:
    for each in operands:
        if each is not None and each.home is not None:
            return each.home
    return None


def small(given: Any, name: str) -> Any:
    """As `bare`, for a few numbers that may be on the GPU."""
    if isinstance(given, SCALARS):
        return given
    if isinstance(given, LISTS):
        for item in given:
            if not isinstance(item, SCALARS):
                return [small(item, name) for item in given]
        return given
    if is_tensor(given):
        given = given.cpu()
        given = given.float() if given.dtype == sys.modules["torch"].bfloat16 else given
    return bare(given.get() if is_cupy(given) else given, name)

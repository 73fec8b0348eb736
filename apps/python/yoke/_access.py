"""How a loop says what it touches, and its arguments as the core takes them."""

import functools
import operator
import struct
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import Array, Part, owner_of
from ._body.signature import MOST_AXES, Parameter
from ._meaning import bare
from ._operand import ArrayArgument
from ._output import require_writable


class Access(NamedTuple):
    """An array, and how each call of a body touches it. `yoke.read` and its like make one."""

    array: Any
    mode: str
    halo: int = 0
    periodic: bool = False
    unwritten: bool = False


def read(a: Any, halo: int = 0, periodic: bool = False, unwritten: bool = False) -> Access:
    """A call reads the row of its first index, and `halo` rows before and after it.

    If `periodic`, row -1 is the last row, and the row after the last is the first. `unwritten`
    promises that the loop writes no cell that it reads through this, so that it may name the array
    a second time to write others.
    """
    halo = operator.index(halo)
    if halo < 0:
        raise ValueError(f"a halo cannot be {halo} rows")
    return Access(a, "read", min(halo, 1 << 60), bool(periodic), bool(unwritten))


def write(a: Any) -> Access:
    """A call may set any cells of its row. The others keep their values."""
    return Access(a, "write")


def overwrite(a: Any) -> Access:
    """The loop sets every cell of its rows, and reads none first. The old rows need not move."""
    return Access(a, "overwrite")


def update(a: Any) -> Access:
    """A call may read and may write its row."""
    return Access(a, "update")


def read_all(a: Any) -> Access:
    """Every call may read all of it."""
    return Access(a, "read_all")


def sum_into(totals: Any) -> Access:
    """Any call may add to any of these, by `totals[i] += amount`. They are in host memory."""
    return Access(totals, "sum_into")


INTEGER, REAL, TRUTH = Parameter("<i8"), Parameter("<f8"), Parameter("|b1")
pack_integer, pack_real = struct.Struct("q").pack, struct.Struct("d").pack


@functools.cache
def parameter_for(dtype: np.dtype[Any], mode: str, ndim: int, periodic: bool) -> Parameter | None:
    """None if a body cannot take such elements."""
    sizes = {"b": (1,), "i": (1, 2, 4, 8), "u": (1, 2, 4, 8), "f": (4, 8), "c": (8, 16)}
    if mode == "sum_into":
        sizes = dict.fromkeys("iuf", (4, 8))
    if dtype.itemsize not in sizes.get(dtype.kind, ()):
        return None
    return Parameter(dtype.newbyteorder("=").str, mode, ndim, periodic)


def is_part(given: Any) -> bool:
    """Whether it is a copy of some elements of a yoke.Array, which passes assignments on."""
    return isinstance(given, np.ndarray) and owner_of(given) is not None


class Arguments:
    """Those of one loop. An array that the core cannot take where it is goes by way of a copy."""

    __slots__ = ("copies", "core", "home", "parameters", "sums", "written")

    def __init__(self, given: tuple[Any, ...], names: tuple[str, ...]) -> None:
        self.home: _core.Runtime | None = None
        self.parameters: list[Parameter] = []
        self.copies: list[tuple[Any, NDArray[Any]]] = []  # Where each must go, and the copy.
        self.sums: list[tuple[Any, NDArray[Any]]] = []  # Likewise, with what is to be added.
        self.written: list[NDArray[Any]] = []
        pairs = zip(given, names, strict=False)
        self.core = _core.LoopArguments(
            [
                self._array(each, name) if type(each) is Access else self._scalar(each, name)
                for each, name in pairs
            ]
        )
        for target, _ in self.copies:
            if sum(np.shares_memory(target, other) for other in self.written) > 1:
                raise ValueError("two arrays that the loop writes share memory")

    def deliver(self) -> None:
        for target, copy in self.copies:
            target[...] = copy
        for target, amounts in self.sums:
            target[...] += amounts

    def _scalar(self, value: Any, name: str) -> bytes:
        if type(value) is float:
            self.parameters.append(REAL)
            return pack_real(value)
        if type(value) is int and -(2**63) <= value < 2**63:
            self.parameters.append(INTEGER)
            return pack_integer(value)
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise OverflowError(f"{name} is {value}, which does not fit 64 bits")
        is_array = getattr(value, "ndim", 0) != 0
        if is_array or isinstance(value, list | tuple):
            raise TypeError(
                f"{name} is not a scalar; declare it by yoke.read, write, overwrite, update, "
                "read_all or sum_into"
            )
        number = np.asarray(bare(value, name))
        parameter = parameter_for(number.dtype, "", 0, False)
        if parameter is None or number.ndim != 0:
            raise TypeError(f"{name} is a {type(value).__name__}, which a body cannot take")
        self.parameters.append(parameter)
        return number.astype(parameter.dtype).tobytes()

    def _array(self, access: Access, name: str) -> tuple[Any, ...]:
        given, mode = access.array, access.mode
        data: Any = given
        is_written = mode not in ("read", "read_all")
        if mode == "sum_into":  # The totals change only if the whole loop succeeds.
            require_writable(given, np.shape(given), name=name)
            shape, dtype = given.shape, given.dtype.newbyteorder("=")
            self.sums.append((given, data := np.zeros(shape, dtype)))
        elif type(given) is np.ndarray and given.flags.carray and given.dtype.isnative:
            shape, dtype = given.shape, given.dtype
        elif type(given) is Array and not given._store.is_inherited:
            store, cells = given._store, given._cells
            data, shape, dtype = store.memory, cells.shape, cells.dtype
            store.edits += is_written
            self.home = self.home or store.runtime
        else:
            data, shape, dtype = self._place(given, name, is_written)
        parameter = parameter_for(dtype, mode, len(shape), access.periodic)
        if parameter is None:
            raise TypeError(f"{name} has the dtype {dtype}, which {mode} does not support")
        if not 1 <= len(shape) <= MOST_AXES:
            raise ValueError(f"{name} has {len(shape)} axes, and a loop takes 1 to {MOST_AXES}")
        if is_written and isinstance(given, np.ndarray):
            self.written.append(cast(Part, given)._cells if is_part(given) else given)
        self.parameters.append(parameter)
        return data, shape, dtype.itemsize, access

    def _place(
        self, given: Any, name: str, is_written: bool
    ) -> tuple[Any, tuple[int, ...], np.dtype[Any]]:
        operand = ArrayArgument(given, name)
        if operand.hidden is not None or operand.labels is not None:
            bare(given, name)
        if is_written:
            require_writable(given, operand.shape, True, name)
        if operand.is_bfloat:
            raise TypeError(f"{name} has the dtype bfloat16, which a body cannot take")
        if isinstance(given, Array):
            given._store.edits += is_written
        original, data = operand.data, operand.packed()
        if isinstance(data, np.ndarray):
            if is_written and is_part(given):
                data = data.copy()
            if is_written and not np.may_share_memory(data, original):
                self.copies.append((given, data))
            return data, data.shape, data.dtype
        if is_written and data is not original:
            raise ValueError(f"on the GPU, {name} must be contiguous to be written")
        self.home = self.home or operand.home
        return data, operand.shape, operand.dtype

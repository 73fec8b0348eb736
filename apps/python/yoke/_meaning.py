"""The rule for arrays that are more than their numbers: honour what they mean, or refuse them.

numpy's masks are honoured, as are the missing values and labels of pandas and xarray. A lazy array
is judged by what it gives. Any other type that may mean more is refused.
"""

import functools
import math
import os
import sys
import warnings
from collections import deque
from typing import Any, TypeAlias, cast

import numpy as np

# For each axis of a pandas or xarray object, its name and its index. Either may be None.
Labels: TypeAlias = list[tuple[Any, Any]]

PLAIN_ARRAYS = np.ndarray, np.memmap, np.matrix, np.recarray
MASKED_ARRAYS = np.ma.MaskedArray, type(np.ma.masked)
SCALARS = int, float, complex, str, bytes, np.generic, type(None), slice, type(...)
LISTS = list, tuple, deque

# By the first three a type has numpy compute something else. The rest are how libraries commonly
# keep masks and units.
SIGNS_OF_MEANING = (
    "__array_function__",
    "__array_ufunc__",
    "sum",
    "mask",
    "null_count",
    "unit",
    "units",
)

# An array that is not in memory is loaded whole without a warning up to this many bytes.
QUIET_LOAD = 256 << 20


class Plain:
    """The base of yoke's own arrays, which are only numbers."""

    __slots__ = ()


def classes(module: str, *names: str) -> tuple[type, ...]:
    """Empty unless the program has imported the module, as it has if it holds such an object."""
    found = (getattr(sys.modules.get(module), name, None) for name in names)
    return tuple(each for each in found if each)


@functools.lru_cache
def library_of(kind: type) -> str:
    """The name of PyTorch or CuPy, if it is one of their plain arrays."""
    if kind in classes("torch", "Tensor") + classes("torch.nn", "Parameter"):
        return "torch"
    return "cupy" if kind in classes("cupy", "ndarray") else ""


def is_tensor(given: Any) -> bool:
    kind: type = type(given)
    return library_of(kind) == "torch"


def is_cupy(given: Any) -> bool:
    kind: type = type(given)
    return library_of(kind) == "cupy"


def xarray_types() -> tuple[type, ...]:
    return classes("xarray", "DataArray", "Variable")


def stored_types() -> tuple[type, ...]:
    return classes("zarr", "Array") + classes("h5py", "Dataset")


def may_be_in_blocks(kind: type) -> bool:
    return issubclass(kind, classes("dask.array", "Array") + stored_types() + xarray_types())


def is_lazy(given: Any) -> bool:
    """Whether it is a dask array of numpy's blocks, or xarray over one."""
    if isinstance(given, xarray_types()) and cast(Any, given).chunks is not None:
        given = cast(Any, given).data
    is_dask = isinstance(given, classes("dask.array", "Array"))
    return is_dask and type(given._meta) in PLAIN_ARRAYS + MASKED_ARRAYS


def is_stored(given: Any) -> bool:
    """Whether an index reads it from a store: zarr, h5py, or a file that xarray has not loaded."""
    if isinstance(given, xarray_types()):
        variable: Any = getattr(given, "variable", given)
        wrappers = classes("xarray.core.indexing", "ExplicitlyIndexed")
        return isinstance(variable._data, wrappers) and not variable._in_memory
    return isinstance(given, stored_types()) and cast(Any, given).shape is not None


def is_in_blocks(given: Any) -> bool:
    """Each such type has `chunks`, which is quicker to ask about than the types are."""
    return hasattr(type(given), "chunks") and (is_lazy(given) or is_stored(given))


def check_load(given: Any, name: str) -> None:
    """For an array in blocks that is about to be loaded whole."""
    size = math.prod(given.shape) * given.dtype.itemsize
    subject = f"this call needs all of {name} in memory at once, and it has {size / 2**30:.1f} GiB"
    if size > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise MemoryError(f"{subject}, which is more than this machine has")
    if size > QUIET_LOAD:
        message = f"{subject}; to load it without this warning, give numpy.asarray of it"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def refusal(given: Any, name: str) -> TypeError:
    kind = f"{type(given).__module__.partition('.')[0]}.{type(given).__name__}"
    return TypeError(
        f"{name} has the type {kind}, whose units, mask or other meaning yoke would lose; "
        "if only its numbers matter, give numpy.asarray of it"
    )


def unwrap(given: Any, name: str) -> tuple[Any, Labels | None]:
    """A numpy array, a masked one, one of yoke's, or an object that speaks DLPack.

    It has labels if it came from pandas or xarray, where NaN marks a missing value.
    """
    if is_in_blocks(given):
        check_load(given, name)
    if hasattr(type(given), "__dask_graph__") and given.__dask_graph__() is not None:
        given = given.compute()
    if (labels := labels_of(given)) is not None:
        return unlabelled(given.data, name), labels
    if isinstance(given, classes("pandas", "Series", "DataFrame", "Index")):
        return from_pandas(given, name)
    return unlabelled(given, name), None


def labels_of(given: Any) -> Labels | None:
    """None unless it is of xarray."""
    if not isinstance(given, xarray_types()):
        return None
    indexes = getattr(given, "indexes", {})
    return [(axis, indexes.get(axis)) for axis in cast(Any, given).dims]


def from_pandas(given: Any, name: str) -> tuple[Any, Labels]:
    values = np.asarray(given)
    for dtype in given.dtypes if given.ndim == 2 else [given.dtype]:
        if not isinstance(dtype, np.dtype) and getattr(dtype, "numpy_dtype", dtype) != values.dtype:
            raise TypeError(
                f"{name} has pandas values of the dtype {dtype}, which would become "
                f"{values.dtype}; convert them with to_numpy, after dropna if some are missing"
            )
    return values, [(None, index) for index in getattr(given, "axes", [None])]


def unlabelled(given: Any, name: str) -> Any:
    if isinstance(given, Plain) or is_cupy(given) or isinstance(given, classes("jax", "Array")):
        return given
    if is_tensor(given):
        if given.requires_grad:
            raise TypeError(f"{name} requires a gradient, which yoke lacks; give its detach()")
        return given.resolve_conj().resolve_neg()
    if isinstance(given, SCALARS + LISTS):
        return np.asarray(bare(given, name))
    if not isinstance(given, np.ndarray):
        if any(hasattr(given, sign) for sign in SIGNS_OF_MEANING):
            raise refusal(given, name)
        if hasattr(given, "__dlpack_device__"):
            return given
        given = np.asanyarray(given)
    under_mask = given.baseclass if type(given) in MASKED_ARRAYS else type(given)
    if under_mask not in PLAIN_ARRAYS and not issubclass(under_mask, Plain):
        raise refusal(given.data if type(given) in MASKED_ARRAYS else given, name)
    return given


def on_host(given: Any) -> Any:
    """What `unwrap` gave, as a plain numpy array."""
    return np.asarray(given) if hasattr(given, "__array__") else np.from_dlpack(given)


def bare(given: Any, name: str) -> Any:
    """For an argument in which no value can be hidden or missing.

    Scalars and lists stay as they are, since numpy converts those by rules of their own.
    """
    if isinstance(given, SCALARS):
        return given
    if isinstance(given, LISTS):
        if not all(issubclass(kind, SCALARS) for kind in set(map(type, given))):
            for item in given:
                bare(item, f"an item of {name}")
        return given
    values, labels = unwrap(given, name)
    if np.ma.is_masked(values):
        raise TypeError(f"{name} cannot have masked values")
    values = on_host(values)
    if labels is not None and values.dtype.kind == "f" and np.isnan(values).any():
        raise TypeError(f"{name} cannot have missing values; for plain NaN, give numpy.asarray")
    return values


def require_aligned(ours: Labels | None, theirs: Labels | None, names: str) -> None:
    """yoke pairs elements by position, from the last axis. Their labels must say the same."""
    pairs = zip(reversed(ours or []), reversed(theirs or []), strict=False)
    for (axis, index), (other_axis, other_index) in pairs:
        same_axis = axis is None or other_axis is None or axis == other_axis
        if not same_axis or not (index is None or other_index is None or index.equals(other_index)):
            raise ValueError(f"the labels of {names} differ; align them first")

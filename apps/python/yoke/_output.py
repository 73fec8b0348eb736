"""The arrays that results go into."""

import sys
from typing import Any

import numpy as np

from . import _core
from ._array import Array, owner_of
from ._meaning import PLAIN_ARRAYS, Plain, classes, is_cupy, is_tensor
from ._operand import CUDA, ArrayArgument


def is_jax(given: Any) -> bool:
    return "jax" in sys.modules and isinstance(given, classes("jax", "Array"))


def empty_on_gpu(like: Any, shape: tuple[int, ...], dtype: np.dtype[Any] | None = None) -> Any:
    """For an array of PyTorch or CuPy. With no `dtype`, it has the same."""
    if is_cupy(like):
        with like.device:
            return type(like)(shape, like.dtype if dtype is None else dtype)
    if dtype is None:
        return like.new_empty(shape)
    return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype.name))


def new_on_gpu(like: Any, shape: tuple[int, ...]) -> tuple[Any, int]:
    """The same with its address, for a call that has just borrowed `like`."""
    made = empty_on_gpu(like, shape)
    if is_tensor(made):
        return made, made.data_ptr()
    if made.__dlpack_device__()[0] != CUDA:
        raise TypeError("CuPy has made an array that is not in a CUDA device's own memory")
    return made, made.data.ptr


def empty_like(
    like: ArrayArgument, shape: tuple[int, ...], dtype: np.dtype[Any] | None = None
) -> ArrayArgument:
    """An array of the same library, in the same kind of memory; with no `dtype`, of the same."""
    given = like.given
    keeps_bfloat = dtype is None and like.is_bfloat
    dtype = like.dtype if dtype is None else dtype
    if isinstance(given, Array) and (like.home or given._store.is_inherited):
        made = Array(shape, dtype, like.home)
    elif not isinstance(like.data, _core.Foreign) and not (keeps_bfloat and is_tensor(given)):
        made = np.empty(shape, given.dtype if keeps_bfloat else dtype)  # type: ignore[assignment]
    elif is_tensor(given) or is_cupy(given):
        same = keeps_bfloat or (dtype == like.dtype and not like.is_bfloat)
        made = empty_on_gpu(given, shape, None if same else dtype)
    elif is_jax(given):
        # Nothing else has seen the new array, so it may still be written.
        jnp = sys.modules["jax"].numpy
        made = jnp.full_like(given, 0, given.dtype if keeps_bfloat else dtype, shape).copy()
    else:
        raise TypeError(
            f"yoke cannot make a {type(given).__name__}; give a PyTorch or CuPy array as out="
        )
    return ArrayArgument(made, "out")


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
    out: Any, shape: tuple[int, ...], dtype: np.dtype[Any] | None, *inputs: ArrayArgument
) -> ArrayArgument:
    """Where to put a result: `out` if the core can write it, or else a new array for `deliver`.

    With no `dtype`, it has that of the first input.
    """
    like = inputs[0] if inputs[0].home or not inputs[-1].home else inputs[-1]
    if out is None:
        return empty_like(like, shape, dtype)
    require_writable(out, shape, on_gpu=True)
    target = ArrayArgument(out, "out")
    is_bfloat = dtype is None and like.is_bfloat
    dtype = like.dtype if dtype is None else dtype
    has_type = target.dtype == dtype and target.is_bfloat == is_bfloat
    if not has_type and (is_bfloat or not isinstance(target.data, np.ndarray)):
        wanted = "bfloat16" if is_bfloat else dtype
        raise TypeError(f"out has the dtype {out.dtype}, and the result has {wanted}")
    if isinstance(target.data, np.ndarray):
        sources = (each.data for each in inputs if isinstance(each.data, np.ndarray))
        overlaps = any(np.may_share_memory(target.data, data) for data in sources)
        fits = has_type and target.data.flags.carray and not overlaps
    elif isinstance(target.data, _core.Foreign) and not target.data.contiguous:
        raise ValueError("on the GPU, out must be contiguous")
    else:
        stores = (each.given._store for each in inputs if isinstance(each.given, Array))
        fits = not isinstance(out, Array) or out._store not in stores
    if isinstance(out, Array):
        out._store.edits += 1
    if fits:
        return target
    return ArrayArgument(np.empty(shape, out.dtype if is_bfloat else dtype), "out")


def deliver(result: Any, out: Any, *inputs: ArrayArgument) -> Any:
    """With no `out`, a result that came from JAX's arrays on the host is JAX's too."""
    if out is None and "jax" in sys.modules and type(result) is np.ndarray:
        for each in inputs:
            if is_jax(each.given):
                return sys.modules["jax"].device_put(result, min(each.given.devices(), key=str))
    if out is None or out is result:
        return result
    if out.dtype.kind in "iu" and result.dtype.kind in "iu" and result.size:
        limits = np.iinfo(out.dtype)
        if not limits.min <= int(result.min()) <= int(result.max()) <= limits.max:
            raise OverflowError(f"the result does not fit out's dtype, {out.dtype}")
    if owner_of(out) is None:
        np.copyto(out, result)
    else:
        out[...] = result.astype(out.dtype, casting="same_kind", copy=False)
    return out

"""A function's kernel: from this process's memory, from the disk, or else from the compilers."""

import ctypes
import functools
import importlib.util
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from .. import _core
from . import cache, cpu, gpu, llvm
from .loops import Cells
from .signature import Signature
from .snapshot import describe


class GpuCompiler(NamedTuple):
    version: str
    why_none: str = ""


_kernels: dict[tuple[Any, Signature], _core.Kernel] = {}
_engines: list[Any] = []  # They hold the machine code.


def kernel_for(function: FunctionType, loop: Signature) -> _core.Kernel:
    description = describe(function)
    kernel = _kernels.get((description, loop))
    if kernel is None:
        kernel = _kernels.setdefault((description, loop), make_kernel(function, description, loop))
    return kernel


def make_kernel(function: FunctionType, description: Any, loop: Signature) -> _core.Kernel:
    def compile_for_cpu() -> dict[str, Any]:
        from . import frontend

        cell = frontend.lower(function, loop)
        if describe(function) != description:
            raise RuntimeError(f"what {function.__name__} reads changed while it was compiled")
        cells = Cells(cell.fast.text, cell.careful, cell.value, cell.fast.may_fault)
        return {
            "cells": tuple(cells),
            "code": cpu.code(cells, loop),
            "reaches": list(map(tuple, cell.fast.reaches)),
            "may_fault": cell.fast.may_fault,
            "second_halo": cell.fast.second_halo,
            "raised": cell.raised,
        }

    key = cache.key_of(description, loop)
    facts = cache.kept(key, compile_for_cpu)
    cells = Cells(*facts["cells"])
    names = function.__code__.co_varnames
    arrays = zip(names[loop.rank :], loop.parameters, strict=False)
    facts |= {
        "key": key,
        "name": function.__code__.co_name,
        "indices": names[: loop.rank],
        "arrays": [name for name, parameter in arrays if parameter.mode],
        "op": loop.op,
        "value": cells.value,
    }
    engine = llvm.load(facts["code"])
    _engines.append(engine)
    fast, careful = map(engine.get_function_address, ("fast", "careful"))
    image = None if gpu_compiler().why_none else functools.partial(gpu_image, key, cells, loop)
    return _core.make_kernel(facts, fast, careful, image)


def gpu_image(
    key: str,
    cells: Cells,
    loop: Signature,
    compute_capability: int,
    strides: bool,
    has_rim: bool,
) -> Any:
    """A GPU's feeder calls this, the first time that it has the kernel to run."""

    def compile_for_gpu() -> tuple[bytes, str]:
        source, argument = gpu.source(cells, loop, compute_capability, has_rim)
        return _core.compile_for_gpu(source, argument, loop.words, compute_capability, strides)

    return cache.kept(
        cache.key_of(key, gpu_compiler().version, compute_capability, strides, has_rim),
        compile_for_gpu,
    )


def nvrtc_from_pip() -> Iterator[Path]:
    """NVIDIA's wheels put it where the system's loader does not look. It needs its built-ins."""
    wheels = importlib.util.find_spec("nvidia") if _core.nvrtc_file else None
    for root in (wheels.submodule_search_locations or ()) if wheels else ():
        for library in Path(root).glob(f"*/lib/{_core.nvrtc_file}"):
            yield from library.parent.glob("libnvrtc-builtins.so.*")
            yield library
            return


@functools.cache
def gpu_compiler() -> GpuCompiler:
    with suppress(RuntimeError, ValueError):
        return GpuCompiler(_core.gpu_compiler_version())
    with suppress(OSError):
        for library in nvrtc_from_pip():
            ctypes.CDLL(str(library))
    try:
        return GpuCompiler(_core.gpu_compiler_version())
    except (RuntimeError, ValueError) as error:
        hint = ", or run: pip install nvidia-cuda-nvrtc" if _core.nvrtc_file else ""
        return GpuCompiler("", f"{error}{hint}")

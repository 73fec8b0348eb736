"""numpy, CuPy and PyTorch behind the few operations that the sweep needs of them all."""

import functools
import importlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

CORES = len(os.sched_getaffinity(0))
threads = ThreadPoolExecutor(CORES)


@functools.cache
def installed(name: str) -> Any:
    """The module, or None."""
    try:
        return importlib.import_module(name)
    except (ImportError, OSError) as error:
        print(f"{name} is left out: {error}", file=sys.stderr)
        return None


def native(a: Any) -> Any:
    return a if a.dtype.isnative else a.astype(a.dtype.newbyteorder("="))


class Numpy:
    name = "numpy"
    on_gpu = False
    xp: Any = np

    def take(self, a: Any) -> Any:
        """From a numpy array."""
        return a

    def to_host(self, a: Any) -> Any:
        return a

    def empty(self, shape: list[int], dtype: Any) -> Any:
        return self.xp.empty(shape, dtype)

    def arange(self, stop: int, step: int) -> Any:
        return self.xp.arange(0, stop, step)

    def cast(self, a: Any, dtype: str) -> Any:
        return a.astype(dtype, copy=False)

    def permute(self, a: Any, order: tuple[int, ...]) -> Any:
        return a.transpose(order)

    def sort(self, a: Any) -> Any:
        return self.xp.sort(a)

    def wait(self) -> None:
        """Returns when all the work on the GPU is done."""

    def release(self) -> None:
        """Gives back the GPU memory that the library keeps for later."""


class Cupy(Numpy):
    name = "CuPy"
    on_gpu = True

    def __init__(self) -> None:
        self.xp = installed("cupy")

    def take(self, a: Any) -> Any:
        return self.xp.asarray(native(a))

    def to_host(self, a: Any) -> Any:
        return a.get(order="A")

    def wait(self) -> None:
        self.xp.cuda.runtime.deviceSynchronize()

    def release(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()


class Torch(Numpy):
    def __init__(self, device: str) -> None:
        self.xp = installed("torch")
        self.device = self.xp.device(device)
        self.on_gpu = device == "cuda"
        self.name = "PyTorch" if self.on_gpu else "PyTorch CPU"

    def take(self, a: Any) -> Any:
        tensor = self.xp.from_numpy(native(a))
        return tensor.to(self.device) if self.on_gpu else tensor

    def to_host(self, a: Any) -> Any:
        return a.cpu().numpy()

    def empty(self, shape: list[int], dtype: Any) -> Any:
        return self.xp.empty(
            shape, dtype=getattr(self.xp, getattr(dtype, "name", dtype)), device=self.device
        )

    def arange(self, stop: int, step: int) -> Any:
        return self.xp.arange(0, stop, step, device=self.device)

    def cast(self, a: Any, dtype: str) -> Any:
        return a.to(getattr(self.xp, dtype))

    def permute(self, a: Any, order: tuple[int, ...]) -> Any:
        return a.permute(order)

    def sort(self, a: Any) -> Any:
        return a.sort().values

    def wait(self) -> None:
        self.xp.cuda.synchronize()

    def release(self) -> None:
        self.xp.cuda.empty_cache()


def cupy_on_gpu() -> list[Numpy]:
    try:
        return [Cupy()] if installed("cupy") and installed("cupy").is_available() else []
    except RuntimeError as error:
        print(f"cupy is left out: {error}", file=sys.stderr)
        return []


def find_libraries() -> dict[str, Numpy]:
    """By name, with those on the GPU first."""
    torch = installed("torch")
    found: list[Numpy] = [Torch("cuda")] if torch and torch.cuda.is_available() else []
    found += [*cupy_on_gpu(), *([Torch("cpu")] if torch else []), Numpy()]
    return {each.name: each for each in found}

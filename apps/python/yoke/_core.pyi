from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Data: TypeAlias = NDArray[Any] | Cached | Foreign

version: str

class Runtime:
    """CPU workers and GPUs, with the rates learned so far. Keep one for long."""

    def __init__(
        self,
        *,
        threads: int = 0,
        devices: Sequence[int] | None = None,
        emulated_gpus: int = 0,
        backend: Literal["tbb", "threads"] = "tbb",
        gpu_memory: int | None = None,
    ) -> None: ...
    @property
    def threads(self) -> int: ...
    def gpus(self) -> list[str]: ...
    def why_no_gpu(self) -> str: ...

class Stats:
    """Statistics in the manner of gem5, of the calls that have it in observers=."""

    def __init__(
        self, *, dump_at: Sequence[str] = ("after-both",), reset_at_begin: bool = True
    ) -> None: ...
    def reset(self) -> None: ...
    def dump(self) -> None: ...
    def dumps(self) -> list[dict[str, float]]: ...
    def text(self) -> str: ...

class Trace:
    """A timeline of the calls that have it in observers=."""

    def json(self) -> str: ...

class Call:
    def __init__(
        self,
        runtime: Runtime,
        policy: str = "auto",
        alpha: float | None = None,
        launch: str = "auto",
        timeout: float | None = None,
        observers: tuple[Stats | Trace, ...] = (),
    ) -> None: ...
    def report(self) -> dict[str, Any] | None: ...

class Cached:
    def __init__(self, runtime: Runtime, size: int, dtype: str, /) -> None: ...
    def host(self, to_edit: bool, /) -> NDArray[np.uint8]: ...

class Foreign:
    def __init__(self, capsule: object, /) -> None: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def contiguous(self) -> bool: ...

class Command:
    @property
    def name(self) -> str: ...
    @property
    def help(self) -> str: ...
    def run(
        self, call: Call, arrays: list[NDArray[Any]], words: list[str], /
    ) -> dict[str, Any]: ...

def extent(call: Call, samples: _Data, mask: _Data | None) -> tuple[float, float]: ...
def histogram(
    call: Call,
    samples: _Data,
    bins: int | NDArray[np.float64] | NDArray[np.uint8],
    range: tuple[float, float] | None,
    weights: _Data | None,
    mask: _Data | None,
    groups: int,
    run: int,
) -> tuple[NDArray[Any], NDArray[np.float64]]: ...
def pad(
    call: Call, source: _Data, target: _Data, axes: Sequence[Sequence[int]], mode: str, fill: int, /
) -> None: ...
def reduce(call: Call, values: _Data, op: str, /) -> int | float: ...
def compact(call: Call, buffer: _Data, drop: int | float, /) -> int: ...
def matmul(call: Call, a: _Data, b: _Data, c: _Data, m: int, k: int, n: int, /) -> None: ...
def load_plugin(path: str, /) -> list[Command]: ...

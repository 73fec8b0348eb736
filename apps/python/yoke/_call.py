"""Where and how a call runs, and the report that it leaves."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _core


class Options(TypedDict, total=False):
    """The keywords that every function takes beside its own."""

    runtime: _core.Runtime
    policy: Literal["auto", "dynamic", "static", "cpu", "gpu"]
    alpha: float
    launch: Literal["auto", "resident", "per-lease"]
    timeout: float
    observers: Sequence[_core.Stats | _core.Trace]


if TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack
else:
    Unpack = list  # Python 3.10 has none, and only a type checker looks at it.


@dataclass(frozen=True)
class Report:
    """How a run went. `to_gpu` and `from_gpu` are the bytes that crossed the link."""

    workload: str
    device: str
    policy: str
    memory: str
    seconds: float
    bytes: int
    cpu_tasks: int
    gpu_tasks: int
    cpu_workers: int
    cpu_end_seconds: float
    gpu_end_seconds: float
    to_gpu: int
    from_gpu: int
    choice: str
    reason: str


_runtimes: dict[int, _core.Runtime] = {}
_latest = threading.local()


def default_runtime(device: int = 0) -> _core.Runtime:
    """The runtime of calls that name none: every core, and this CUDA device if it is there."""
    if device not in _runtimes:
        _runtimes.setdefault(device, _core.Runtime(devices=[device] if device else None))
    return _runtimes[device]


def last_report() -> Report | None:
    """That of the last run in this thread's latest call; None if that made no run."""
    fields = _latest.call.report() if hasattr(_latest, "call") else None
    return Report(**fields) if fields else None


def begin(options: Options, home: _core.Runtime | None) -> _core.Call:
    """`home` is the runtime that the data belongs to, if it belongs to one."""
    keywords: dict[str, Any] = {"runtime": home, **options}
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"the argument {min(unknown)!r} is not supported")
    keywords["runtime"] = keywords["runtime"] or default_runtime()
    if "observers" in options:
        keywords["observers"] = tuple(options["observers"])
    _latest.call = call = _core.Call(**keywords)
    return call

"""Where and how a call runs, and the report that it leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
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
    progress: bool  # Not of loops or plugins. `holds_arrays` takes it out, so it is not in KINDS.


KINDS: dict[str, type] = {
    "runtime": _core.Runtime,
    "policy": str,
    "alpha": Real,
    "launch": str,
    "timeout": Real,
    "observers": Sequence,
}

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


def default_runtime(device: int = 0) -> _core.Runtime:
    """The runtime of calls that name none: every core, and this CUDA device if it is there."""
    if device not in _runtimes:
        _runtimes.setdefault(device, _core.Runtime(devices=[device] if device else None))
    return _runtimes[device]


def last_report() -> Report | None:
    """That of the last run in this thread's latest call; None if that made no run."""
    fields = _core.last_report()
    return Report(**fields) if fields else None


def begin(options: Options, home: _core.Runtime | None) -> _core.Call:
    """`home` is the runtime that the data belongs to, if it belongs to one."""
    keywords: dict[str, Any] = {}
    for name, value in options.items():
        if name not in KINDS:
            raise TypeError(f"the argument {name!r} is not supported")
        if isinstance(value, KINDS[name]):
            keywords[name] = value
        elif value is not None:
            raise TypeError(f"{name} must be a {KINDS[name].__name__}, not {value!r}")
    if "runtime" not in keywords:
        keywords["runtime"] = home or default_runtime()
    keywords["observers"] = tuple(keywords.get("observers", ()))
    return _core.Call(**keywords)


def begin_usual(options: Options, device: int) -> _core.Call | None:
    """For the core's usual calls. None if a keyword is not an option."""
    if not options.keys() <= KINDS.keys():
        return None
    return begin(options, default_runtime(device) if device else None)

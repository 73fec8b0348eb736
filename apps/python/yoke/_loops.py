"""Loops whose body is a Python function, which runs on the CPU and on the GPU."""

import functools
import operator
import os
import re
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FunctionType, ModuleType, TracebackType
from typing import Any, Literal, TypeAlias, TypeVar

from . import _core
from ._access import Access, Arguments
from ._array import holding
from ._body.signature import MOST_AXES, Signature
from ._body.snapshot import plain_function
from ._call import Options, Unpack, begin
from ._meaning import Plain

Axis: TypeAlias = int | range
Grid: TypeAlias = Axis | Sequence[Axis]
Op: TypeAlias = Literal["sum", "min", "max"]
Result = TypeVar("Result")
# Runs or queues a loop: its kernel, its arguments, the ends of its axes and its task size.
Submit: TypeAlias = Callable[[_core.Call, _core.Kernel, _core.LoopArguments, Any, int], Result]


def for_each(
    body: Callable[..., None],
    grid: Grid,
    /,
    *arguments: Any,
    checked: bool = True,
    task_size: int = 0,
    **options: Unpack[Options],
) -> None:
    """Calls `body(*indices, *arguments)` for each point of the grid, in no fixed order.

    The grid is a shape, or a range for each axis. An argument is a scalar, or an array that is
    declared by `yoke.read` or its like. `checked=False` leaves out the checks of indices.
    `task_size` is how many indices of the first axis go together; lower it for a slow body.
    """
    submit(_core.run_loop, options, body, grid, arguments, "", checked, task_size)


def transform_reduce(
    body: Callable[..., Any],
    grid: Grid,
    /,
    *arguments: Any,
    op: Op = "sum",
    checked: bool = True,
    task_size: int = 0,
    **options: Unpack[Options],
) -> Any:
    """As `for_each`, and gives the sum, the least or the greatest of what the calls return.

    Integers give an exact int. Floats are joined as float64, and NaN among them gives NaN.
    """
    found = submit(_core.run_loop, options, body, grid, arguments, known(op), checked, task_size)
    return or_identity(found, op)


class Pending:
    """The value of a `transform_reduce` in a chain. It may outlive the chain."""

    def __init__(self, value: _core.Pending, op: str) -> None:
        self._value, self._op = value, op

    def get(self) -> Any:
        """Runs the chain's loops so far, unless this one has run."""
        return or_identity(self._value.get(), self._op)


class Chain:
    """Holds loops back, so that it can take a slab of rows through many of them.

    The results are those of running them one by one. Only a loop whose arrays are all `yoke.Array`s
    is held back. One thread at a time uses a chain and the arrays that it writes.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self._call = begin(options, None)
        self._chain = _core.Chain(self._call)
        # Even at exit, while a GPU can still have Python compile a body for it.
        self._finish_unasked = weakref.finalize(self, finish_in, os.getpid(), self._chain)

    def for_each(
        self,
        body: Callable[..., None],
        grid: Grid,
        /,
        *arguments: Any,
        checked: bool = True,
        task_size: int = 0,
    ) -> None:
        """Queues a `yoke.for_each`. Its scalars, and what its body reads, are taken now."""
        submit(self._add, self._call, body, grid, arguments, "", checked, task_size)

    def transform_reduce(
        self,
        body: Callable[..., Any],
        grid: Grid,
        /,
        *arguments: Any,
        op: Op = "sum",
        checked: bool = True,
        task_size: int = 0,
    ) -> Pending:
        """Queues a `yoke.transform_reduce`."""
        value = submit(self._add, self._call, body, grid, arguments, known(op), checked, task_size)
        return Pending(value, op)

    def finish(self) -> None:
        """Runs the loops that are left, and ends the run. `last_report` then has its report."""
        self._finish_unasked.detach()
        self._call.make_latest()
        self._chain.finish()

    def __enter__(self) -> "Chain":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if kind is None:
            return self.finish()
        if issubclass(kind, KeyboardInterrupt):
            self._chain.stop()
        with suppress(TimeoutError, kind):  # The block's own error may well be the chain's.
            self.finish()

    def _add(self, _: _core.Call, *loop: Any) -> _core.Pending:
        return self._chain.add(*loop)


def finish_in(process: int, chain: _core.Chain) -> None:
    if process == os.getpid():
        chain.finish()


def known(op: str) -> str:
    if op not in ("sum", "min", "max"):
        raise ValueError(f"op must be 'sum', 'min' or 'max', not {op!r}")
    return op


def or_identity(value: Any, op: str) -> Any:
    if value is None and op != "sum":
        raise ValueError(f"the grid is empty, so it has no {op}")
    return 0 if value is None else value


def ends_of(grid: Grid) -> list[tuple[int, int]]:
    axes = grid if isinstance(grid, tuple | list) else [grid]
    if not 1 <= len(axes) <= MOST_AXES:
        raise ValueError(f"a grid has 1 to {MOST_AXES} axes, not {len(axes)}")
    ends = []
    for axis in axes:
        if type(axis) is range:
            if axis.step != 1:
                raise ValueError(f"an axis of a grid has steps of 1, unlike {axis}")
            first, end = axis.start, max(axis.start, axis.stop)
        elif hasattr(axis, "__index__") and getattr(axis, "ndim", 0) == 0:
            first, end = 0, operator.index(axis)
        else:
            raise TypeError(f"an axis of a grid is a length or a range, not {axis!r:.40}")
        if not 0 <= first <= end < 2**63:
            raise ValueError(f"an axis of a grid has indices from 0 to 2^63, unlike {axis}")
        ends.append((first, end))
    return ends


@functools.cache
def compiler() -> ModuleType:
    """It is loaded with the first loop, so that the rest of yoke does without Numba."""
    from importlib.util import find_spec

    if not find_spec("numba") or not find_spec("llvmlite"):
        raise ModuleNotFoundError(
            'a body in Python needs Numba: pip install "yoke-runtime[kernels]"', name="numba"
        )
    from ._body import kernel

    return kernel


def submit(
    action: Submit[Result],
    how: Options | _core.Call,
    body: Any,
    grid: Grid,
    given: tuple[Any, ...],
    op: str,
    checked: bool,
    task_size: int,
) -> Result:
    function = plain_function(body)
    if function is None:
        raise TypeError(f"a body must be a plain function or a lambda, not {body!r:.60}")
    if not 0 <= operator.index(task_size) < 2**63:
        raise ValueError(f"task_size cannot be {task_size}")
    ends = ends_of(grid)
    code = function.__code__
    names = code.co_varnames[len(ends) : code.co_argcount] + ("an argument",) * len(given)

    def go() -> Result:
        arguments = Arguments(given, names)
        call = how if isinstance(how, _core.Call) else begin(how, arguments.home)
        loop = Signature(
            len(ends), tuple(arguments.parameters), op, arguments.core.aliased, bool(checked)
        )
        kernels = compiler()
        kernel = kernels.kernel_for(function, loop)
        if why := kernels.gpu_compiler().why_none:
            tell_if_gpu_is_idle(call, why)
        try:
            result = action(call, kernel, arguments.core, ends, task_size)
        except ValueError as error:
            raise in_pythons_terms(error, function, loop, why) from None
        arguments.deliver()
        return result

    kept: list[Plain] = []
    written: list[Plain] = []
    for each in given:
        if type(each) is Access and isinstance(each.array, Plain):
            (kept if each.mode in ("read", "read_all") else written).append(each.array)
    if not kept and not written:
        return go()
    with holding(kept, written):
        return go()


def tell_if_gpu_is_idle(call: _core.Call, why: str) -> None:
    if call.might_use_real_gpu():
        message = f"a GPU is idle, since yoke cannot compile a body for it: {why}"
        warnings.warn(message, RuntimeWarning, stacklevel=5)


def in_pythons_terms(
    error: ValueError, function: FunctionType, loop: Signature, why: str
) -> ValueError:
    """The runtime knows an array only by its place, and takes any body for one in C++."""
    named = zip(function.__code__.co_varnames[loop.rank :], loop.parameters, strict=False)
    names = [name for name, parameter in named if parameter.mode]

    def name(place: re.Match[str]) -> str:
        return f"the array '{names[int(place[1])]}'" if int(place[1]) < len(names) else place[0]

    text = re.sub(r"array (\d+) of (?:its|the \w+'s) uses", name, str(error))
    return ValueError(
        text.replace("compile it with nvcc", why).replace("give it a shape", "reshape it")
    )

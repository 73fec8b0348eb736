"""A function with all that it calls and reads, which its compiled code has as constants.

`describe` says what those are, and `rebuild` gives the compiler no more than that. So code that is
kept under its description is never stale.
"""

import builtins
import dis
import enum
import functools
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .._meaning import PLAIN_ARRAYS
from .signature import CompileError, refusal

# Numba has code of its own for their functions, and the cache goes by their versions.
LIBRARIES = {"builtins", "cmath", "math", "numba", "numpy", "operator", "_operator"}
NUMBERS = {bool, int, float, complex, str, type(None)}
# Numba would refer to a larger one by its address.
MOST_CONSTANT_BYTES = 10**6


class Code(NamedTuple):
    """Of a function's code, with that of the functions and comprehensions inside it."""

    text: str  # All that bears on what it computes.
    lines: dict[str, int]  # Where each global and free variable is first read.
    globals: tuple[str, ...]
    attributes: tuple[str, ...]


def all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from all_code(constant)


@functools.lru_cache(maxsize=4096)
def study(outer: CodeType) -> Code:
    facts: list[Any] = []
    lines: dict[str, int] = {}
    names, attributes = set(), set()
    for code in all_code(outer):
        constants = [
            None
            if isinstance(each, CodeType)
            else sorted(map(repr, each))
            if isinstance(each, frozenset)
            else each
            for each in code.co_consts
        ]
        facts += [code.co_code, getattr(code, "co_exceptiontable", None), constants, code.co_names]
        facts += [code.co_varnames, code.co_freevars, code.co_cellvars, code.co_name]
        facts += [code.co_argcount, code.co_kwonlyargcount, code.co_flags]
        starts, line = dict(dis.findlinestarts(code)), code.co_firstlineno
        for step in dis.get_instructions(code):
            line = starts.get(step.offset) or line
            if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                lines.setdefault(step.argval, line)
            if step.opname == "LOAD_GLOBAL":
                names.add(step.argval)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                attributes.add(step.argval)
    return Code(repr(facts), lines, tuple(sorted(names)), tuple(sorted(attributes)))


def plain_function(given: Any) -> FunctionType | None:
    """A function of the user's, or the one under a `numba.njit`."""
    if type(given).__module__.startswith("numba."):
        given = getattr(given, "py_func", None)
    return given if type(given) is FunctionType and not is_of_library(given.__module__) else None


def is_of_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in LIBRARIES


def read_by(function: FunctionType, code: Code) -> dict[str, Any]:
    """Its globals and then its free variables. A name that is not defined is left to Numba."""
    found = function.__globals__
    values = {name: found[name] for name in code.globals if name in found}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            raise refuse(function, name, "has no value yet") from None
    return values


def members(module: ModuleType, code: Code) -> dict[str, Any]:
    """Those that the code may read. A module that leads back to itself is not followed."""
    found = vars(module)
    return {
        name: found[name]
        for name in code.attributes
        if name in found
        and (not isinstance(found[name], ModuleType) or is_inside(found[name], module))
    }


def is_inside(inner: ModuleType, outer: ModuleType) -> bool:
    return inner.__name__.startswith(outer.__name__ + ".") or is_of_library(inner.__name__)


def refuse(function: FunctionType, name: str, fault: str) -> CompileError:
    code = function.__code__
    line = study(code).lines.get(name, code.co_firstlineno)
    return refusal(f"{function.__name__} reads {name}, which {fault}", code.co_filename, line)


class Unreadable(Exception):
    """Its message ends a sentence about the value."""


def describe(function: FunctionType, callers: tuple[FunctionType, ...] = ()) -> tuple[Any, ...]:
    """Nested tuples of strings and bytes, which are the same in every process."""
    code = study(function.__code__)
    values = read_by(function, code)
    if function.__defaults__ or function.__kwdefaults__:
        values["a default"] = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
    described: list[Any] = [code.text]
    for name, value in values.items():
        try:
            described += name, describe_value(value, code, (*callers, function))
        except Unreadable as fault:
            raise refuse(function, name, str(fault)) from None
    return tuple(described)


def describe_value(value: Any, code: Code, callers: tuple[FunctionType, ...]) -> Any:
    kind = type(value)
    if kind in NUMBERS:
        return repr(value)
    if isinstance(value, ModuleType):
        if is_of_library(value.__name__):
            return "module", value.__name__
        return "members", describe_value(tuple(members(value, code).items()), code, callers)
    if isinstance(value, tuple):
        items = (describe_value(item, code, callers) for item in value)
        return "tuple", getattr(value, "_fields", ()), *items
    if kind in PLAIN_ARRAYS or isinstance(value, np.generic):
        if value.nbytes > MOST_CONSTANT_BYTES or value.dtype.hasobject:
            raise Unreadable("is too large for a constant, or holds objects; use yoke.read_all")
        return kind.__name__, repr(value.dtype.descr), value.shape, value.tobytes()
    if (function := plain_function(value)) is not None:
        if function in callers:
            raise Unreadable("is called again before it returns; write a loop instead")
        return describe(function, callers)
    if isinstance(value, enum.Enum):
        return repr(value), describe_value(kind, code, callers)
    if isinstance(value, enum.EnumMeta):
        return repr((value.__mro__, list(vars(value)["_member_map_"].items())))
    if isinstance(value, type) and issubclass(value, BaseException):
        return repr(value.__mro__)
    if isinstance(value, np.ufunc | np.dtype) or kind.__module__.startswith("numba.core.types"):
        return repr(value)
    if callable(value) and is_of_library(getattr(value, "__module__", None)):
        is_function = isinstance(value, type | FunctionType | BuiltinFunctionType)
        if is_function or kind.__module__.startswith("numpy"):
            return "library", value.__module__, value.__qualname__
    raise Unreadable(
        f"is or holds a {kind.__name__}; a body can read numbers, tuples, small arrays, modules "
        "and plain functions"
    )


def rebuild(function: FunctionType, compiled: Callable[[FunctionType], Any]) -> Any:
    """`compiled` of a copy of the function, in which the same stands for each that it calls."""
    code = study(function.__code__)

    def copy(value: Any) -> Any:
        if isinstance(value, ModuleType) and not is_of_library(value.__name__):
            module = ModuleType(value.__name__)
            vars(module).update({name: copy(each) for name, each in members(value, code).items()})
            return module
        if type(value) is tuple:
            return tuple(map(copy, value))
        if isinstance(value, np.ndarray):
            return np.array(value, order="C")
        called = plain_function(value)
        return value if called is None else rebuild(called, compiled)

    values = {name: copy(value) for name, value in read_by(function, code).items()}
    cells = tuple(CellType(values[name]) for name in function.__code__.co_freevars)
    values["__builtins__"] = vars(builtins)
    again = FunctionType(function.__code__, values, None, copy(function.__defaults__), cells)
    again.__kwdefaults__ = function.__kwdefaults__
    return compiled(again)

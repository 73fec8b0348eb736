import os
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from . import _core
from ._array import holds_arrays
from ._call import KINDS, Options, begin
from ._meaning import bare
from ._operand import ArrayArgument, Data, home_of


def load_plugin(path: str | os.PathLike[str]) -> dict[str, Callable[..., dict[str, Any]]]:
    """The commands of a plugin, by name, as functions.

    Each takes its inputs as arrays and its options as keywords, with `_` for `-`. It gives the
    fields of its result, and as "array" what the command line would write to -o.
    """
    return {command.name: as_function(command) for command in _core.load_plugin(os.fspath(path))}


def as_function(command: _core.Command) -> Callable[..., dict[str, Any]]:
    @holds_arrays()
    def run(*arrays: Any, **keywords: Any) -> dict[str, Any]:
        options = {name: keywords.pop(name) for name in KINDS.keys() & keywords.keys()}
        words = []
        for name, value in keywords.items():
            values = value if isinstance(value, tuple | list) else [] if value is True else [value]
            if value is not False and value is not None:
                words += ["--" + name.replace("_", "-"), *map(str, values)]
        operands = [ArrayArgument(each, "a plugin's input") for each in arrays]
        call = begin(cast(Options, options), home_of(*operands))
        return command.run(call, list(map(partial(as_input, call), arrays, operands)), words)

    run.__name__ = run.__qualname__ = command.name
    run.__doc__ = command.help
    return run


def as_input(call: _core.Call, given: Any, operand: ArrayArgument) -> tuple[Data, tuple[int, ...]]:
    if operand.hidden is not None or operand.labels is not None:
        bare(given, operand.name)
    operand.require_numbers()
    if not isinstance(operand.data, _core.Cached) or operand.home is not call.runtime:
        operand.use(operand.host("a plugin"))
    if operand.dtype.kind == "b":
        source = operand.source(call)
        if not isinstance(source, tuple) or source[2]:
            operand.use(operand.host("a plugin").view(np.uint8) != 0)
        return operand.packed(), operand.shape
    return operand.packed(operand.source_dtype), operand.shape

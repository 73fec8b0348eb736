"""Has Numba type a function and lower it to LLVM's IR, once for both sides.

The result has one function, which makes one call of the body:

    i64 @cell(i64 index..., ptr origin..., ptr words, ptr fault_index, ptr value)

It returns the number of its fault, or 0.
"""

import inspect
import pickle
import re
import threading
import warnings
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils, codegen, compiler, compiler_machinery, errors, lowering, registry
from numba.core import typed_passes as passes
from numba.core.compiler_lock import global_compiler_lock

from . import checks, portable
from .signature import FIRST_RAISED, CompileError, Signature, refusal
from .snapshot import rebuild
from .tiles import CLOSE, OPEN, WORD, Tile

# Division by zero gives what numpy's does. A constant array's index is checked too.
OPTIONS = {
    "nopython": True,
    "error_model": "numpy",
    "boundscheck": True,
    "debug": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


class Cell(NamedTuple):
    careful: str  # With every check.
    fast: checks.Hoisted
    value: str  # numpy's letter for the kind of the body's value; "" if it has none.
    raised: list[tuple[str, str]]  # The built-in class and the message of each exception.


class Statement(NamedTuple):
    """What lowering one statement brought into the code."""

    place: Any
    symbols: list[str]
    libraries: list[Any]

    def needs(self, symbol: str) -> bool:
        return symbol in self.symbols or any(
            symbol in each.get_llvm_str() for each in self.libraries
        )


_lowered = threading.local()


class Library(codegen.JITCodeLibrary):
    """Keeps a function's IR as it is. Numba's own would tune it for this CPU, and load it."""

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, _name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Lower(lowering.Lower):
    def lower_inst(self, statement: Any) -> None:
        symbols, libraries = len(self.module.globals), len(self.library._linking_libraries)
        super().lower_inst(statement)
        new = list(self.module.globals)[symbols:], self.library._linking_libraries[libraries:]
        _lowered.statements.append(Statement(statement.loc, *new))


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(passes.NativeLowering):
    _name = "yoke_lowering"
    lowering_class = Lower


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (Lowering if issubclass(step, passes.BaseNativeLowering) else step, title)
            for step, title in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: FunctionType) -> Any:
        self.state.library = Library(self.state.targetctx.codegen(), function.__name__)
        try:
            return super().compile_extra(function)
        except (errors.NumbaError, errors.UnsupportedBytecodeError, NotImplementedError) as error:
            # Numba lets any error but its own pass, so the innermost function is the one named.
            raise shortened(error, function) from None


def shortened(error: Exception, function: FunctionType) -> CompileError:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("Failed in ")] or [repr(error)]
    reason = lines[0]
    if own := re.search(f"{OPEN}(.*?){CLOSE}", text):
        reason = own[1]
    elif tried := re.search(r"No implementation of function.*\s+>>> (.*)", text):
        reason = f"there is no {tried[1]}"
    code = function.__code__
    places = re.findall(re.escape(code.co_filename) + r'(?:", line | \()(\d+)', text)
    place = getattr(error, "loc", None)
    is_own = place is not None and place.filename == code.co_filename
    line = place.line if place and is_own else int(places[0]) if places else code.co_firstlineno
    return refusal(f"{function.__name__} cannot be compiled: {reason}", code.co_filename, line)


def dispatcher(function: FunctionType) -> Any:
    return registry.CPUDispatcher(function, targetoptions=dict(OPTIONS), pipeline_class=Pipeline)


def refuse(function: FunctionType, fault: str) -> CompileError:
    code = function.__code__
    return refusal(f"{function.__name__} {fault}", code.co_filename, code.co_firstlineno)


def argument_types(function: FunctionType, loop: Signature) -> list[Any]:
    """Those of the indices, of the loop's parameters, and of the defaults that are left."""
    declared = list(inspect.signature(function, follow_wrapped=False).parameters.values())
    count = loop.rank + len(loop.parameters)
    if any(
        each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in declared
    ):
        raise refuse(function, "must take only positional parameters, each with a name")
    if count > len(declared) or any(each.default is each.empty for each in declared[count:]):
        raise refuse(
            function,
            f"takes {len(declared)} parameters, but gets {count}: {loop.rank} for the axes of the "
            f"grid, and {len(loop.parameters)} for the arguments",
        )
    given: list[Any] = [types.int64] * loop.rank
    for each, parameter in zip(declared[loop.rank :], loop.parameters, strict=False):
        use = sum(isinstance(earlier, Tile) for earlier in given)
        scalar = from_dtype(np.dtype(parameter.dtype))
        given.append(Tile(each.name, use, parameter, loop) if parameter.mode else scalar)
    return given + [types.Omitted(each.default) for each in declared[count:]]


def value_type(function: FunctionType, returned: Any, loop: Signature) -> Any:
    """What the body's result is widened to."""
    returned = types.unliteral(returned)
    if not loop.op:
        if returned != types.none:
            raise refuse(function, "returns a value, which for_each would lose")
        return None
    if isinstance(returned, types.Float):
        return types.float64
    if not isinstance(returned, types.Integer | types.Boolean):
        raise refuse(function, f"must return a real number on every path, not {returned}")
    return types.uint64 if returned == types.uint64 else types.int64


def exceptions_in(module: Any) -> dict[str, tuple[str, str]]:
    """By the name of the constant that a `raise` points to, which points to a pickle."""
    found = {}
    variables = {each.name: each for each in module.global_variables}
    for variable in variables.values():
        if variable.name.startswith(".const.picklebuf."):
            name = re.findall(r"@(\.const\.pickledata\.[\w.]+)", str(variable))[0]
            quoted = str(variables[name]).split('"')[1]
            raised = pickle.loads(unquote_to_bytes(re.sub(r"\\\\|%|\\", to_percent, quoted)))
            if isinstance(raised, tuple) and isinstance(raised[0], type):
                kind = next(each for each in raised[0].__mro__ if each.__module__ == "builtins")
                found[variable.name] = kind.__name__, " ".join(map(str, raised[1] or ()))
    return found


def to_percent(escape: re.Match[str]) -> str:
    """LLVM escapes a byte as a URL does, but with a backslash."""
    return {"\\\\": "%5C", "%": "%25", "\\": "%"}[escape[0]]


def add_cell(module: Any, compiled: Any, loop: Signature, value: Any, raised: list[str]) -> None:
    context, given = compiled.target_context, compiled.signature.args
    words_type = WORD.as_pointer()
    origins_type = [
        context.get_data_type(each.dtype).as_pointer() for each in given if isinstance(each, Tile)
    ]
    kind = ir.FunctionType(WORD, [WORD] * loop.rank + origins_type + [words_type] * 3)
    cell = ir.Function(module, kind, "cell")
    builder = ir.IRBuilder(cell.append_basic_block())
    point, origins = cell.args[: loop.rank], cell.args[loop.rank :]
    words, fault_index, result = cell.args[-3:]
    fault = cgutils.alloca_once(builder, WORD, 2)
    builder.store(WORD(0), fault)

    arguments = list(point)
    for each, parameter in zip(given[loop.rank :], loop.parameters, strict=False):
        if isinstance(each, Tile):
            *shape, halo = (
                builder.load(builder.gep(words, [WORD(at)])) for at in range(parameter.words)
            )
            parts = cgutils.pack_array(builder, shape), halo, cgutils.pack_array(builder, point)
            arguments.append(
                cgutils.make_anonymous_struct(builder, [origins[each.use], *parts, fault])
            )
        else:
            place = builder.bitcast(words, context.get_data_type(each).as_pointer())
            arguments.append(context.unpack_value(builder, each, place))
        words = builder.gep(words, [WORD(parameter.words)])
    arguments += [context.get_constant_null(each) for each in given[len(arguments) :]]

    returns = compiled.signature.return_type
    body = context.declare_function(module, compiled.fndesc)
    status, returned = context.call_conv.call_function(builder, body, returns, given, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        number = WORD(FIRST_RAISED + len(raised))
        for place, name in enumerate(raised):
            constant = ir.GlobalVariable(module, status.excinfoptr.type.pointee, name)
            is_it = builder.icmp_unsigned("==", status.excinfoptr, constant)
            number = builder.select(is_it, WORD(FIRST_RAISED + place), number)
        of_index = builder.load(fault)
        builder.store(builder.load(builder.gep(fault, [WORD(1)])), fault_index)
        builder.ret(builder.select(cgutils.is_null(builder, of_index), number, of_index))
    if value is not None:
        builder.store(
            builder.bitcast(context.cast(builder, returned, returns, value), WORD), result
        )
    builder.ret(WORD(0))


def refuse_symbol(function: FunctionType, symbol: str) -> CompileError:
    fault = f"needs memory or a library that a body lacks on a GPU ({symbol})"
    for statement in _lowered.statements:
        if statement.needs(symbol):
            place = statement.place
            return refusal(f"{function.__name__} {fault}", place.filename, place.line)
    return refuse(function, fault)


def lower(function: FunctionType, loop: Signature) -> Cell:
    with global_compiler_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", errors.NumbaWarning)
        _lowered.statements = []
        given = tuple(argument_types(function, loop))
        body = rebuild(function, dispatcher)
        body.compile(given)
        compiled = body.overloads[given]
        value = value_type(function, compiled.signature.return_type, loop)

        linked = compiled.library._final_module
        raised = exceptions_in(linked)
        for variable in linked.global_variables:
            if variable.name in raised:
                variable.linkage = "external"
        outer = compiled.target_context.create_module("cell")
        add_cell(outer, compiled, loop, value, list(raised))
        marked = portable.flattened(str(outer), str(linked))
        careful, fast = checks.with_every_check(marked), checks.hoist(marked, loop)
        if symbol := portable.foreign_symbol(careful) or portable.foreign_symbol(fast.text):
            raise refuse_symbol(function, symbol)
        kind = "" if value is None else np.dtype(str(value)).kind
        unknown = "RuntimeError", "the body raised an exception"
        return Cell(careful, fast, kind, [*raised.values(), unknown])

"""A body's entries for a GPU, as CUDA C++.

LLVM makes PTX of the loop over a thread's cells, which becomes an asm statement in a body for the
kernels that C++ loops have. So the only other compiler that it needs is NVRTC.
"""

import re

from . import llvm
from .gpu_math import Math, as_block
from .loops import OUTCOME_WORDS, SUMS, Cells, box, call_box, each, is_plain, joined
from .signature import Parameter, Signature

# A thread then has several loads in flight, and loads once what its cells share.
UNROLL = '!"llvm.loop.unroll.count", i32 4'
# It gives each access a pointer of its own, which takes half as many registers again.
NO_STRENGTH_REDUCTION = "disable-lsr", "true", "false"

ADDS = "".join(
    f"""
    define void @yoke.add.{kind}(ptr %total, {kind} %more) {{
      %old = atomicrmw {add} ptr %total, {kind} %more syncscope("device") monotonic
      ret void
    }}"""
    for kind, add in SUMS.items()
)


def walked_axis(loop: Signature) -> int:
    """The axis along which a thread has several cells."""
    return max(loop.rank - 2, 0)


def inputs(loop: Signature) -> dict[str, str]:
    """Those of the asm statement: their names here, and their values in core/body.hpp."""
    named = {f"first{axis}": f"first[{axis}]" for axis in range(loop.rank)}
    named |= {"count": "count", "stride": "stride"}
    named |= {f"address{use}": f"origins[{use}]" for use in range(len(loop.arrays))}
    return named | {f"word{place}": f"words[{place}]" for place in range(loop.words)}


def entry(loop: Signature) -> str:
    """It has no parameters, and takes and gives the statement's operand N as <N>."""
    pure = "memory(none) nounwind willreturn"
    lines = [
        f'%{name} = call i64 asm "mov.b64 $0, <{place}>;", "=l"() {pure}'
        for place, name in enumerate(inputs(loop), OUTCOME_WORDS)
    ]
    for use, array in enumerate(loop.arrays):
        if array.mode == "sum_into":  # It may be in a block's shared memory.
            lines += [f"%origin{use} = inttoptr i64 %address{use} to ptr"]
        else:
            lines += [f"%global{use} = inttoptr i64 %address{use} to ptr addrspace(1)"]
            lines += [f"%origin{use} = addrspacecast ptr addrspace(1) %global{use} to ptr"]
    taken = "\n".join(lines)
    axes = [f"i64 %first{axis}, i64 1, i64 1" for axis in range(loop.rank)]
    stride = "%stride" if loop.rank == 1 else "1"
    axes[walked_axis(loop)] = f"i64 %first{walked_axis(loop)}, i64 %count, i64 {stride}"
    give = """
      %out# = getelementptr i64, ptr %out, i64 #
      %left# = load i64, ptr %out#
      call void asm sideeffect "mov.b64 <#>, $0;", "l"(i64 %left#)"""
    return f"""
    define void @entry() {{
      %out = alloca i64, i64 {OUTCOME_WORDS}
      {taken}
      {call_box(loop, axes)}
      {each(give, OUTCOME_WORDS)}
      ret void
    }}"""


def with_stores_last(text: str) -> str:
    """Moves stores past the loads of arrays that are only read, so that those go out together."""
    lines: list[str] = []
    waiting: list[str] = []
    for line in text.splitlines():
        if line.startswith("  store "):
            waiting.append(line)
            continue
        may_see_them = re.search(r"\b(load|call(?! \S+ @llvm\.)|atomicrmw)\b|@llvm\.mem", line)
        if (may_see_them and "!invariant.load" not in line) or not line.startswith("  %"):
            lines += waiting
            waiting = []
        lines.append(line)
    return "\n".join(lines)


def asm_statement(ptx: str, loop: Signature, math: Math) -> str:
    """The one function of a PTX module, with its constants."""
    head, _, body = re.sub(r"\s*//.*", "", ptx).partition(".visible .func entry()")
    constants = re.findall(r"^\.(?:global|const) .*;", head, re.M)
    text = as_block("\n".join([*constants, body.strip()[1:-1]]), "own")
    text = math.inlined(text).replace("%", "%%")
    text = re.sub(r"(?<= )<(\d+)>", r"%\1", text)
    given = each('"=l"(out[#])', OUTCOME_WORDS, ", ")
    taken = ", ".join(f'"l"({value})' for value in inputs(loop).values())
    return f'asm volatile(R"ptx({text})ptx" : {given} : {taken} : "memory");'


def handle_type(array: Parameter) -> str:
    """What the kernel takes the array for. Only of a sum does it need more than the size."""
    kind, size = array.dtype[1], int(array.dtype[2:])
    if array.mode == "sum_into":
        real = "float" if size == 4 else "double"
        return f"yoke::Sum<{real if kind == 'f' else f'std::uint{8 * size}_t'}>"
    return f"yoke::Tile<{'' if array.is_written else 'const '}yoke::python::Cell<{size}>>"


def source(
    cells: Cells, loop: Signature, compute_capability: int, has_rim: bool
) -> tuple[str, str]:
    """Text that defines the type Body, and the type of the argument of the loop's kernels."""
    machine, math = llvm.gpu_machine(compute_capability), Math(compute_capability)
    entries = ""
    for name, cell in [("fast", cells.fast), ("careful", cells.careful)][: 1 + has_rim]:
        unrolls = name == "fast" and is_plain(cell)
        outer = box(loop, cells.value, walked_axis(loop), UNROLL * unrolls) + entry(loop) + ADDS
        module = joined(machine, "entry", outer, math.redirect(cell))
        llvm.optimize(module, machine, vectorize=False)
        if unrolls:
            llvm.optimize(module, machine, vectorize=False)  # Now it sees the shared loads.
            module = llvm.parse(with_stores_last(str(module)))
        with llvm.options(NO_STRENGTH_REDUCTION):
            ptx = machine.emit_assembly(module)
        statement = asm_statement(ptx, loop, math)
        entries += f"YOKE_PYTHON_ENTRY({name}) {{ {statement} }}\n"
    text = f"""#include "body.hpp"
    {math.source()}
    struct Entries {{
      static constexpr bool may_fault = {cells.may_fault:d};
      {entries}
    }};
    using Body = yoke::python::GpuBody<Entries, {loop.rank}, {loop.words}, {has_rim:d}>;
    """
    value = "yoke::python::Value" if loop.op else "yoke::detail::NoValue"
    types = [str(loop.rank), value, "yoke::python::Join", "Body", *map(handle_type, loop.arrays)]
    return text, f"yoke::detail::LoopKernel<{', '.join(types)}>"

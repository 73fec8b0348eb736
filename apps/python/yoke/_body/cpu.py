"""A body's entries for the CPU, as machine code."""

from . import llvm
from .loops import SUMS, Cells, box, call_box, each, is_plain, joined
from .signature import Signature

# A filter's additions wait for each other, so several vectors of cells go together.
INTERLEAVE = '!"llvm.loop.interleave.count", i32 4'
WIDE = '"prefer-vector-width"="512"'

# Each worker has totals of its own.
ADDS = "".join(
    f"""
    define void @yoke.add.{kind}(ptr %total, {kind} %more) {{
      %old = load {kind}, ptr %total
      %new = {add} {kind} %old, %more
      store {kind} %new, ptr %total
      ret void
    }}"""
    for kind, add in SUMS.items()
)


def loads(base: str, name: str, kind: str, count: int) -> str:
    address = f"%{base}# = getelementptr i64, ptr %{base}, i64 #"
    return each(f"{address}\n%{name}# = load {kind}, ptr %{base}#", count)


def entry(name: str, loop: Signature, attributes: str) -> str:
    """Runs a box, which is the begin and the end of each axis."""
    ranks = range(loop.rank)
    counts = "\n".join(f"%count{k} = sub i64 %bound{2 * k + 1}, %bound{2 * k}" for k in ranks)
    return f"""
    define void @{name}(ptr %box, ptr %origins, ptr %given, ptr %out) {attributes} {{
      {loads("box", "bound", "i64", 2 * loop.rank)}
      {loads("origins", "origin", "ptr", len(loop.arrays))}
      {loads("given", "word", "i64", loop.words)}
      {counts}
      {call_box(loop, [f"i64 %bound{2 * k}, i64 %count{k}, i64 1" for k in ranks])}
      ret void
    }}"""


def code(cells: Cells, loop: Signature) -> bytes:
    """An object file with the functions `fast` and `careful`."""
    machine = llvm.host_machine()
    texts = []
    for name, cell in ("fast", cells.fast), ("careful", cells.careful):
        overlaps = name == "fast" and not cells.may_fault and is_plain(cell)
        outer = box(loop, cells.value, loop.rank - 1, INTERLEAVE * overlaps)
        module = joined(machine, name, outer + entry(name, loop, WIDE * overlaps) + ADDS, cell)
        llvm.optimize(module, machine, vectorize=name == "fast")
        texts.append(str(module))
    return bytes(machine.emit_object(llvm.parse(*texts)))

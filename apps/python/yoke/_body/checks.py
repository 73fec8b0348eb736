"""Takes bounds checks out of a body where they can be made once for a loop.

Each check passes through a mark, with the index and its offset from each of the loop's own. Once
LLVM has inlined the body's functions and unrolled its short loops, most marks have a constant among
those. Such a check holds throughout some box of the grid, which core/kernel.cpp works out for each
loop. The *fast* cell lacks those checks and runs in that box. The *careful* one runs outside it.
"""

import re
from typing import NamedTuple

from . import llvm
from .signature import Signature

MARK = "yoke.mark."
CALL = re.compile(rf"= (?:tail )?call i1 @{re.escape(MARK)}\d\(i1 ([^,]+), (.*)\).*")
DECLARATION = re.compile(rf"^(declare i1 @{re.escape(MARK)}\d\(.*\)).*", re.M)

# A filter of up to about 13 by 13 taps is unrolled, which also
# lets the loop around it be vectorized.
UNROLLING = ("unroll-threshold-aggressive", 2000, 300), ("unroll-full-max-count", 16, 2**32 - 1)


class Reach(NamedTuple):
    """The body may index this axis of an array by `offset` plus its own index along `base`."""

    use: int
    axis: int
    base: int  # An axis of the grid; -1 if the index is the offset alone.
    offset: int


class Hoisted(NamedTuple):
    text: str
    reaches: list[Reach]
    may_fault: bool
    second_halo: int | None  # For the LoopOptions of C++.


def simplified(text: str) -> str:
    module = llvm.parse(DECLARATION.sub(r"\1 nounwind willreturn memory(none)", text))
    llvm.simplify(module, "cell")
    return str(module)


def with_every_check(marked: str) -> str:
    return simplified(CALL.sub(r"= and i1 \1, true", marked))


def hoist(marked: str, loop: Signature) -> Hoisted:
    reaches: set[Reach] = set()

    def resolve(mark: re.Match[str]) -> str:
        use, axis, *offsets = (word.split()[-1] for word in mark[2].split(", "))
        if not (use + axis).isdigit():  # LLVM has merged two marks.
            return mark[0]
        is_row = axis == "0" and loop.arrays[int(use)].has_rows
        for base, offset in enumerate(offsets, -1):
            if re.fullmatch(r"-?\d{1,15}", offset) and (base == 0 or not is_row):
                reaches.add(Reach(int(use), int(axis), base, int(offset)))
                return "= and i1 true, true"
        return mark[0]

    # With the checks of an inner loop gone, the loop around it may be short enough to unroll.
    with llvm.options(*UNROLLING):
        text = simplified(marked)
        while (fewer := CALL.sub(resolve, text)) != text:
            text = simplified(fewer)
    left = [mark[2].split(", ")[:2] for mark in CALL.finditer(text)]
    is_known = loop.checked and all(axis in ("i64 0", "i64 2", "i64 3") for _, axis in left)
    text = with_every_check(text)
    may_fault = any(result != "0" for result in re.findall(r"^  ret i64 (\S+)", text, re.M))
    return Hoisted(
        text, sorted(reaches), may_fault, second_halo(reaches, loop) if is_known else None
    )


def second_halo(reaches: set[Reach], loop: Signature) -> int | None:
    """How far from its own index a call reads along the second axis, if it writes only there."""
    farthest = 0
    for use, axis, base, offset in reaches:
        array = loop.arrays[use]
        if axis == 1 and array.has_rows:
            if base != 1 or (array.is_written and offset) or abs(offset) >= 2**31:
                return None
            farthest = max(farthest, abs(offset))
    return farthest

"""Puts loops around a body's cell, in LLVM's IR. `cpu` and `gpu` each make an entry of that.

An entry leaves the words of an Outcome, which core/body.hpp describes.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import llvm
from .portable import c_name
from .signature import MOST_AXES, Signature

OUTCOME_WORDS = 4 + MOST_AXES
# The types that sum_into takes, and the instruction that adds each.
SUMS = {"i32": "add", "i64": "add", "float": "fadd", "double": "fadd"}
MOST_PLAIN_LINES = 600

# The type, the identity and the join, for each op and each kind of value.
JOINS = {
    ("min", "f"): ("double", "0x7FF0000000000000", "call double @llvm.minimum.f64"),
    ("max", "f"): ("double", "0xFFF0000000000000", "call double @llvm.maximum.f64"),
    ("min", "i"): ("i64", str(2**63 - 1), "call i64 @llvm.smin.i64"),
    ("max", "i"): ("i64", str(-(2**63)), "call i64 @llvm.smax.i64"),
    ("min", "u"): ("i64", "-1", "call i64 @llvm.umin.i64"),
    ("max", "u"): ("i64", "0", "call i64 @llvm.umax.i64"),
}


class Cells(NamedTuple):
    fast: str
    careful: str
    value: str  # numpy's letter for the kind of the body's value; "" if it has none.
    may_fault: bool  # Even the fast one.


class Fold(NamedTuple):
    """The lines that begin it, that add %term to it, and that leave it in %total as an i128."""

    begin: str
    step: str
    end: str


def each(pattern: str, count: int, between: str = "\n") -> str:
    """The pattern that many times, with 0, 1 and so on for #."""
    return between.join(pattern.replace("#", str(place)) for place in range(count))


def commas(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def fold(op: str, kind: str) -> Fold:
    extend = "sext" if kind == "i" else "zext"
    if not op:
        return Fold("", "", "%total = add i128 0, 0")
    if op == "sum" and kind != "f":
        # Two sums of halves cannot overflow in a box, and are vectorized as one of 128 bits is not.
        step = f"""
          %half0 = and i64 %term, {2**32 - 1}
          %half1 = {"ashr" if kind == "i" else "lshr"} i64 %term, 32"""
        add = """
          %old# = load i64, ptr %fold#
          %new# = add i64 %old#, %half#
          store i64 %new#, ptr %fold#"""
        end = f"""
          {each("%end# = load i64, ptr %fold#", 2)}
          %low = zext i64 %end0 to i128
          %high = {extend} i64 %end1 to i128
          %shifted = shl i128 %high, 32
          %total = add i128 %shifted, %low"""
        return Fold(each("store i64 0, ptr %fold#", 2), step + each(add, 2), end)
    number, identity, joined = "double", "0.0", "fadd reassoc nsz double %old, %number"
    if op != "sum":
        number, identity, call = JOINS[op, kind]
        joined = f"{call}({number} %old, {number} %number)"
    step = f"""
      %number = bitcast i64 %term to {number}
      %old = load {number}, ptr %fold0
      %new = {joined}
      store {number} %new, ptr %fold0"""
    end = f"%end = load i64, ptr %fold0\n%total = {extend} i64 %end to i128"
    return Fold(f"store {number} {identity}, ptr %fold0", step, end)


def box(loop: Signature, kind: str, hinted_axis: int, hint: str) -> str:
    """A function that calls the cell for `count` indices of each axis, until one has a fault.

    `hint` is one of LLVM's for the loop along that axis, or "".
    """
    rank, arrays, folding = loop.rank, len(loop.arrays), fold(loop.op, kind)
    axes = each("i64 %first#, i64 %count#, i64 %stride#", rank, ", ")
    origins = each(f"ptr {'' if loop.aliased else 'noalias'} %origin#", arrays, ", ")
    given = commas(each("i64 %at#", rank, ", "), each("ptr %origin#", arrays, ", "))
    nest = f"""
      %fault = call i64 @cell({given}, ptr %words, ptr %index, ptr %value)
      %is_sound = icmp eq i64 %fault, 0
      br i1 %is_sound, label %sound, label %failed
    sound:
      %term = load i64, ptr %value
      {folding.step}"""
    for k in reversed(range(rank)):
        nest = f"""
          br label %before{k}
        before{k}:
          br label %axis{k}
        axis{k}:
          %done{k} = phi i64 [0, %before{k}], [%next{k}, %latch{k}]
          %far{k} = mul nsw i64 %done{k}, %stride{k}
          %at{k} = add nsw i64 %first{k}, %far{k}
          {nest}
          br label %latch{k}
        latch{k}:
          %next{k} = add nuw nsw i64 %done{k}, 1
          %more{k} = icmp ult i64 %next{k}, %count{k}
          br i1 %more{k}, label %axis{k}, label %after{k} {", !llvm.loop !0" * (k == hinted_axis)}
        after{k}:"""
    point = "\n".join(f"store i64 %at{k}, ptr %out{4 + k}" for k in range(rank))
    return f"""
    define void @box({commas(axes, origins)}, ptr %words, ptr %out) {{
      {each("%fold# = alloca i64", 2)}
      %value = alloca i64
      %index = alloca i64
      {each("%out# = getelementptr i64, ptr %out, i64 #", OUTCOME_WORDS)}
      {folding.begin}
      {nest}
      {folding.end}
      store i128 %total, ptr %out0, align 8
      store i64 0, ptr %out2
      ret void
    failed:
      %refused = load i64, ptr %index
      store i64 %fault, ptr %out2
      store i64 %refused, ptr %out3
      {point}
      ret void
    }}
    declare i64 @cell({commas(*["i64"] * rank, *["ptr"] * (arrays + 3))})
    !0 = distinct !{{{commas("!0", hint and f"!{{{hint}}}")}}}
    """


def call_box(loop: Signature, axes: Sequence[str]) -> str:
    """For an entry that has each %origin and %word, and %out.

    The words are copied, so that LLVM knows that no store changes them.
    """
    copy = "%copy# = getelementptr i64, ptr %words, i64 #\nstore i64 %word#, ptr %copy#"
    origins = each("ptr %origin#", len(loop.arrays), ", ")
    return f"""
      %words = alloca i64, i64 {loop.words + 1}
      {each(copy, loop.words)}
      call void @box({commas(*axes, origins)}, ptr %words, ptr %out)"""


def is_plain(cell: str) -> bool:
    """Whether it is short, with no loop and no call, so that it pays to overlap several."""
    calls = any(map(c_name, re.findall(r"call .*@([\w.]+)\(", cell))) or " frem " in cell
    return cell.count("\n") < MOST_PLAIN_LINES and not calls and not llvm.has_loop(cell)


def joined(machine: Any, entry: str, *texts: str) -> Any:
    """A module for that machine, in which all else is inlined into the function `entry`."""
    head = f'target triple = "{machine.triple}"\ntarget datalayout = "{machine.target_data}"\n'
    module = llvm.parse(*(head + re.sub(r"^target .*", "", text, flags=re.M) for text in texts))
    llvm.keep_only(module, entry)
    return module

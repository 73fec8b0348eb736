"""Makes a body's IR mean the same on both sides, and finds what it needs that a GPU lacks."""

import re

from . import llvm

# The functions of C's library that CUDA has too. Each has a twin for floats, whose name ends in f.
MATH = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2
    expm1 fabs floor fmax fmin fmod frexp hypot ldexp lgamma log log10 log1p log2 logb nextafter pow
    rint round sin sinh sqrt tan tanh tgamma trunc""".split()  # noqa: SIM905
# LLVM's own functions that it makes instructions of on both sides. It aborts on one that it cannot.
INSTRUCTIONS = """abs assume bitreverse bswap ceil copysign ctlz ctpop cttz expect experimental fabs
    floor fma fshl fshr is lifetime maximum maximumnum maxnum memcpy memmove memset minimum
    minimumnum minnum nearbyint rint round roundeven sadd scmp smax smin smul sqrt ssub trunc uadd
    ucmp umax umin umul usub""".split()  # noqa: SIM905
# Numba's wrappers, which are there for Windows.
RENAMED = {
    "numba_gamma": "tgamma",
    "numba_ldexp": "ldexp",
    "numba_frexp": "frexp",
    "numba_nextafter": "nextafter",
}

# With no allocation there is nothing to count, and a constant array has no count.
NO_COUNTS = """
define void @NRT_incref(ptr %block) { ret void }
define void @NRT_decref(ptr %block) { ret void }
"""


def conversion(real: str, integer: str, signed: bool) -> str:
    """LLVM leaves NaN and a value out of range undefined. This gives what numpy does on x86."""
    bits = int(integer[1:])
    if bits == 64 and not signed:
        return f"""
  %is_high = fcmp oge {real} %a, {2.0**63:.1f}
  %less = fsub {real} %a, {2.0**63:.1f}
  %part = select i1 %is_high, {real} %less, {real} %a
  %low = call i64 @yoke.fptosi.{real}.i64({real} %part)
  %top = select i1 %is_high, i64 {-(2**63)}, i64 0
  %result = xor i64 %low, %top"""
    wide = 32 if bits < 32 + signed else 64
    return f"""
  %above = fcmp oge {real} %a, {-(2.0 ** (wide - 1)):.1f}
  %below = fcmp olt {real} %a, {2.0 ** (wide - 1):.1f}
  %fits = and i1 %above, %below
  %cut = fptosi {real} %a to i{wide}
  %whole = select i1 %fits, i{wide} %cut, i{wide} {-(2 ** (wide - 1))}
  %result = {"trunc" if bits < wide else "bitcast"} i{wide} %whole to {integer}"""


def shift(step: str, integer: str) -> str:
    """LLVM leaves a shift by the width or more undefined. In numpy every bit is shifted out."""
    bits = int(integer[1:])
    return f"""
  %fits = icmp ult {integer} %b, {bits}
  %shifted = {step} {integer} %a, %b
  %sign = ashr {integer} %a, {bits - 1}
  %result = select i1 %fits, {integer} %shifted, {integer} {"%sign" if step == "ashr" else 0}"""


def defined(text: str) -> str:
    """With calls in place of the instructions whose results LLVM leaves to the processor."""
    functions: dict[str, str] = {}

    def call(name: str, kind: str, given: list[tuple[str, str]], lines: str) -> str:
        declared = ", ".join(f"{each} %{to}" for (each, _), to in zip(given, "ab", strict=False))
        functions[name] = (
            f"define internal {kind} @{name}({declared}) {{{lines}\n  ret {kind} %result\n}}"
        )
        return f"= call {kind} @{name}({', '.join(map(' '.join, given))})"

    def convert(step: str, real: str, value: str, integer: str) -> str:
        if (step, integer) == ("fptoui", "i64"):
            convert("fptosi", real, value, integer)
        lines = conversion(real, integer, step == "fptosi")
        return call(f"yoke.{step}.{real}.{integer}", integer, [(real, value)], lines)

    def shifted(step: str, integer: str, value: str, by: str) -> str:
        given = [(integer, value), (integer, by)]
        return call(f"yoke.{step}.{integer}", integer, given, shift(step, integer))

    value = r'(%"[^"]*"|[^\s,]+)'
    text = re.sub(r"(= (?:add|sub|mul)) nsw ", r"\1 ", text)  # Integers wrap, as numpy's do.
    text = re.sub(
        rf"= (fpto[su]i) (float|double) {value} to (i\d+)", lambda m: convert(*m.groups()), text
    )
    text = re.sub(
        rf"= (shl|lshr|ashr) (i\d+) {value}, {value}", lambda m: shifted(*m.groups()), text
    )
    # These may give either of two zeros that differ in sign.
    text = re.sub(r"@llvm\.(min|max)num\.", r"@llvm.\1imumnum.", text)
    for name, replacement in RENAMED.items():
        text = text.replace(f"@{name}", f"@{replacement}")
    for real, bits in ("float", 32), ("double", 64):
        power = f"@llvm.powi.f{bits}.i32("  # A library that is not C's would compute it.
        if power in text:
            text = re.sub(rf"^declare .*{re.escape(power)}.*$", "", text, flags=re.M)
            text = text.replace(power, f"@yoke.powi.{real}(")
            lines = f"""
  %n = sitofp i32 %b to {real}
  %result = call {real} @llvm.pow.f{bits}({real} %a, {real} %n)"""
            call(f"yoke.powi.{real}", real, [(real, ""), ("i32", "")], lines)
    return "\n".join([text, *functions.values()])


def flattened(cell: str, body: str) -> str:
    """The function `cell`, with all that it calls inside it."""
    module = llvm.parse(cell, defined(body), NO_COUNTS)
    llvm.keep_only(module, "cell")
    return str(module)


def c_name(symbol: str) -> str | None:
    """The function of C's library that a GPU calls for this one, if any."""
    if intrinsic := re.fullmatch(r"llvm\.(\w+)\.f(32|64)(\.i32)?", symbol):
        if intrinsic[1] in INSTRUCTIONS:
            return None
        symbol = intrinsic[1] + "f" * (intrinsic[2] == "32")
    return symbol if symbol in MATH or (symbol[-1] == "f" and symbol[:-1] in MATH) else None


def foreign_symbol(text: str) -> str | None:
    """A function or variable that the code needs, and that only this process or this side has."""
    module = llvm.parse(text)
    for each in *module.functions, *module.global_variables:
        name: str = each.name
        is_instruction = name.startswith("llvm.") and name.split(".")[1] in INSTRUCTIONS
        is_known = is_instruction or c_name(name) or name.startswith("yoke.add.")
        if name.startswith("numba.dynamic.") or (each.is_declaration and not is_known):
            return name
    return None

"""CUDA's functions of mathematics, for a body's PTX.

NVRTC has them, but inlines no call that is written in PTX. So it is first asked for the PTX of
each, which then takes the place of the calls.
"""

import re

from .. import _core
from .portable import c_name

# For each of LLVM's types: that of C, its letter in an asm statement, and that of its registers.
TYPES = {
    "float": ("float", "f", "b32"),
    "double": ("double", "d", "b64"),
    "i32": ("int", "r", "b32"),
    "ptr": ("int*", "l", "b64"),
}


def as_block(lines: str, name: str) -> str:
    """Those of a PTX function, for use inside another. No name of theirs hides one outside."""
    lines = re.sub(r"\bret;", "bra $L_end;", lines)
    return f"{{\n{lines}\n$L_end:\n}}".replace("%", f"%{name}_").replace("$L_", f"${name}_")


class Math:
    def __init__(self, compute_capability: int) -> None:
        self.compute_capability = compute_capability
        self.types: dict[str, list[str]] = {}  # Of each function's result, and of its parameters.

    def redirect(self, cell: str) -> str:
        """In place of each call, the cell's PTX is to have `<NAME result argument...>`."""

        def remainder(found: re.Match[str]) -> str:
            kind, name = found[1], "fmodf" if found[1] == "float" else "fmod"
            self.types[name] = [kind] * 3
            return f"= call {kind} @yoke.{name}({kind} {found[2]}, {kind} {found[3]})"

        for found in re.finditer(r"^declare .*?(\w+) @([\w.]+)\((.*?)\)( .*)?$", cell, re.M):
            if name := c_name(found[2]):
                given = re.sub(r"\(.*?\)", "", found[3]).split(", ")
                self.types[name] = [found[1], *(parameter.split()[0] for parameter in given)]
                cell = cell.replace(found[0] + "\n", "").replace(f"@{found[2]}(", f"@yoke.{name}(")
        # LLVM's own remainder for a GPU is not exact.
        cell = re.sub(r"= frem (float|double) ([^,]+), ([^,\n]+)", remainder, cell)
        for name, (kind, *given) in self.types.items():
            declared = ", ".join(f"{each} %given{place}" for place, each in enumerate(given))
            operands = " ".join(f"${place}" for place in range(len(given) + 1))
            letters = ",".join(TYPES[each][1] for each in (kind, *given))
            pure = "memory(none) nounwind willreturn"
            if "ptr" in given:
                letters, pure = letters + ",~{memory}", ""
            cell += f"""
            define {kind} @yoke.{name}({declared}) {{
              %result = call {kind} asm "<{name} {operands}>", "={letters}"({declared}) {pure}
              ret {kind} %result
            }}"""
        return cell

    def source(self) -> str:
        """A function for each, whose operands are registers with known names.

        The kernel's source has them too, so that its PTX has the tables and helpers that they use.
        """
        text = ""
        for name, (kind, *given) in self.types.items():
            names = [f"operand{place}" for place in range(len(given) + 1)]
            text += f'extern "C" __device__ __attribute__((used)) void yoke_{name}() {{\n'
            for operand, each in zip(names, (kind, *given), strict=True):
                text += f'asm volatile(".reg .{TYPES[each][2]} {operand};");\n'
            for operand, each in zip(names[1:], given, strict=True):
                of, letter, bits = TYPES[each]
                text += f"{of} {operand};\n"
                text += f'asm volatile("mov.{bits} %0, {operand};" : "={letter}"({operand}));\n'
            _, letter, bits = TYPES[kind]
            result = f"{name}({', '.join(names[1:])})"
            text += f'asm volatile("mov.{bits} operand0, %0;" : : "{letter}"({result}));\n}}\n'
        return text

    def inlined(self, ptx: str) -> str:
        if not self.types:
            return ptx
        library = _core.compile_to_ptx(self.source(), self.compute_capability)
        library = re.sub(r"\s*//.*|\.reg \S+ operand\d;", "", library)

        def body(call: re.Match[str]) -> str:
            operands = call[2].split()
            text = library.rpartition(f"yoke_{call[1]}()")[2].partition("\n}")[0]
            text = as_block(text.strip().removeprefix("{"), "math")
            return re.sub(r"\boperand(\d)", lambda place: operands[int(place[1])], text)

        return re.sub(r"<([a-z]\w*) ([^>]+)>", body, ptx)

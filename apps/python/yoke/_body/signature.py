"""What a body is compiled for, and what the steps of compiling it agree on."""

import linecache
from typing import NamedTuple

MOST_AXES = 4
# A body's fault is a number: 0 for none, then one for each axis of each array, and from this one on
# one for each exception that it can raise. core/body.hpp has the same.
FIRST_RAISED = 1024


class Parameter(NamedTuple):
    dtype: str  # As numpy spells it, such as "<f4".
    mode: str = ""  # The function that declared an array, such as "read"; "" for a scalar.
    ndim: int = 0
    periodic: bool = False

    @property
    def has_rows(self) -> bool:
        """Whether a call has only the rows of its first index."""
        return self.mode not in ("read_all", "sum_into")

    @property
    def is_written(self) -> bool:
        return self.mode not in ("read", "read_all")

    @property
    def words(self) -> int:
        """An array passes its lengths and its halo, and a scalar its bytes, in words of 8 bytes."""
        return self.ndim + 1 if self.mode else -(-int(self.dtype[2:]) // 8)


class Signature(NamedTuple):
    rank: int
    parameters: tuple[Parameter, ...]
    op: str  # "" for a loop with no value.
    aliased: bool  # An array that is written may also be reached through another parameter.
    checked: bool

    @property
    def arrays(self) -> list[Parameter]:
        return [each for each in self.parameters if each.mode]

    @property
    def words(self) -> int:
        return sum(each.words for each in self.parameters)


class CompileError(TypeError):
    """A function cannot be the body of a loop. The message has the line that is the cause."""

    __module__ = "yoke"


def refusal(reason: str, file: str, line: int) -> CompileError:
    text = linecache.getline(file, line).strip()
    return CompileError(f'{reason}\n  File "{file}", line {line}' + (text and f"\n    {text}"))

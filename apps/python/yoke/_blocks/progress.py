"""A line on a terminal that shows how far a call has come."""

import contextlib
import sys
from collections.abc import Iterator

WIDTH = 30


class Progress:
    def __init__(self, title: str, is_wanted: bool) -> None:
        self.title = title
        self.is_shown = is_wanted and sys.stderr is not None and sys.stderr.isatty()
        self.passes = self.done = self.blocks = 0

    @contextlib.contextmanager
    def of_pass(self, blocks: int) -> Iterator[None]:
        self.passes, self.done, self.blocks = self.passes + 1, 0, blocks
        self.draw()
        try:
            yield
        finally:
            self.draw(end="\n")

    def advance(self) -> None:
        self.done += 1
        self.draw()

    def draw(self, end: str = "") -> None:
        if self.is_shown:
            bar = "#" * (WIDTH * self.done // self.blocks)
            line = f"yoke.{self.title}, pass {self.passes} [{bar:{WIDTH}}]"
            print(
                f"\r{line} {self.done}/{self.blocks} blocks", end=end, file=sys.stderr, flush=True
            )

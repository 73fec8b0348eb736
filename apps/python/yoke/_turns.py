"""Makes threads take turns with data that they share: many readers at once, or one writer."""

import os
import threading
from collections.abc import Iterator, Set
from contextlib import contextmanager

# What each thread reads and writes, or is waiting to, in the order in which they asked.
_queue: dict[int, tuple[Set[object], Set[object]]] = {}
_changed = threading.Condition()


@contextmanager
def turn(reads: Set[object], writes: Set[object]) -> Iterator[None]:
    """Waits for each earlier turn that conflicts with this one.

    A thread asks for all that it needs at once, so none can wait for another in a circle. A turn
    inside another is a part of that one.
    """
    me = threading.get_ident()
    if me in _queue:
        yield
        return

    def may_begin() -> bool:
        for thread, (their_reads, their_writes) in _queue.items():
            if thread == me:
                break
            if writes & their_reads or their_writes & (reads | writes):
                return False
        return True

    try:
        with _changed:
            _queue[me] = reads, writes
            _changed.wait_for(may_begin)
        yield
    finally:
        with _changed:
            _queue.pop(me, None)
            _changed.notify_all()


def _forget_the_parents_threads() -> None:
    global _changed  # noqa: PLW0603
    _changed = threading.Condition()
    _queue.clear()


os.register_at_fork(after_in_child=_forget_the_parents_threads)

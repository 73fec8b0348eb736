"""Makes threads take turns with data that they share: many readers at once, or one writer."""

import os
import threading
from collections.abc import Set

# What each thread reads and writes, or is waiting to, in the order in which they asked.
_queue: dict[int, "Turn"] = {}
_lock = threading.RLock()
_changed = threading.Condition(_lock)


class Turn:
    """Entering it waits for each earlier turn that conflicts with this one.

    A thread asks for all that it needs at once, so none can wait for another in a circle. A turn
    inside another is a part of that one.
    """

    __slots__ = ("reads", "writes")

    def __init__(self, reads: Set[object], writes: Set[object]) -> None:
        self.reads, self.writes = reads, writes

    def __enter__(self) -> None:
        try:
            with _lock:
                if _queue.setdefault(threading.get_ident(), self) is self and len(_queue) > 1:
                    _changed.wait_for(self._may_begin)
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        with _lock:
            if _queue.get(threading.get_ident()) is self:
                del _queue[threading.get_ident()]
                if _queue:
                    _changed.notify_all()

    def _may_begin(self) -> bool:
        for other in _queue.values():
            if other is self:
                break
            if self.writes & other.reads or other.writes & (self.reads | self.writes):
                return False
        return True


def _forget_the_parents_threads() -> None:
    global _lock, _changed  # noqa: PLW0603
    _lock = threading.RLock()
    _changed = threading.Condition(_lock)
    _queue.clear()


os.register_at_fork(after_in_child=_forget_the_parents_threads)

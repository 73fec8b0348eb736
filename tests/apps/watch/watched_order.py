"""One thread waits for some work, and another then reads a clock: watched_order.py NAME.

The worker has always handed over before the main thread asks, so no call has to wait.
"""

import concurrent.futures
import ctypes
import queue
import sys
import threading
import time

probe, side = ctypes.CDLL(None), ctypes.c_void_p(8)
lock = threading.Lock()
reentrant, event = threading.RLock(), threading.Event()
plain, simple, future = queue.Queue(), queue.SimpleQueue(), concurrent.futures.Future()
handed_over, end = [], threading.Event()


def pass_through():
    with reentrant:
        pass


GIVE, TAKE = {
    "lock": (lock.release, lock.acquire),
    "reentrant_lock": (pass_through, pass_through),
    "event": (event.set, event.wait),
    "queue": (lambda: plain.put(0), plain.get),
    "simple_queue": (lambda: simple.put(False), simple.get),
    "future": (lambda: future.set_result(0), future.result),
    "join": (list, lambda: (end.set(), worker.join())),
    "failed_lock": (lambda: (lock.release(), lock.acquire()), lambda: lock.acquire(False)),
    "nothing": (list, list),
}[sys.argv[1]]


def work():
    while not begun:
        pass
    probe.yoke_watch_side_awaited(side)
    GIVE()
    handed_over.append(True)
    while not end.is_set():
        time.sleep(0.001)


lock.acquire()
probe.yoke_watch_side_began(side, True, b"fake")
begun = False
worker = threading.Thread(target=work)
worker.start()
begun = True
while not handed_over:
    pass
TAKE()
time.perf_counter()
end.set()

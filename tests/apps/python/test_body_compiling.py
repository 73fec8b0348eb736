"""Compiling a body: its errors, the cache, and the process that it happens in."""

import functools
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import types
import unittest
import warnings
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import yoke
from bodies import copy, element, filter_5_by_5, step
from harness import Case
from yoke import for_each, read, read_all, sum_into, transform_reduce, update, write
from yoke._body import cache, frontend, kernel

ONES = np.ones(8)
SETTINGS = {"rate": 1}


def line_with(text):
    lines = Path(__file__).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {text}"))


def undefined(i, a, b):
    b[i] = nowhere(a[i])  # noqa: F821  # undefined


def helper(value):
    return value + "1"  # helper


def calls_helper(i, a, b):
    b[i] = helper(a[i])


def writes_input(i, a, b):
    a[i] = 1  # input


def slices(i, a, b):
    b[i] = 0
    b[i] = a[i : i + 2]  # slice


def allocates(i, a, b):
    b[i] = 0
    b[i] = np.sort(np.arange(i + 1))[0]  # allocation


def draws(i, a, b):
    b[i] = np.random.rand()  # random


def prints(i, a, b):
    print(a[i])  # print


def reads_dictionary(i, a, b):
    b[i] = SETTINGS["rate"]  # dictionary


def recursive(i, a, b):
    recursive(i, a, b)  # recursion


def imports(i, a, b):
    import cmath  # noqa: F401  # import


def returns(i, a, b):  # return
    return a[i]


def too_few(i, a):  # few
    pass


class Errors(Case):
    def test_a_function_that_cannot_be_compiled_gets_a_short_error_at_its_line(self):
        for body, place, cause in [
            (undefined, "undefined", "nowhere"),
            (calls_helper, "helper", "helper cannot be compiled: there is no add"),
            (writes_input, "input", "a is written, but is declared by read"),
            (slices, "slice", "a takes 1 integer index"),
            (allocates, "allocation", "needs memory or a library"),
            (draws, "random", "needs memory or a library"),
            (prints, "print", "needs memory or a library"),
            (reads_dictionary, "dictionary", "SETTINGS, which is or holds a dict"),
            (recursive, "recursion", "write a loop"),
            (imports, "import", "IMPORT_NAME"),
            (returns, "return", "for_each would lose"),
            (too_few, "few", "takes 2 parameters, but gets 3"),
        ]:
            with self.subTest(place), self.assertRaisesRegex(yoke.CompileError, cause) as caught:
                for_each(body, 8, read(ONES), write(ONES.copy()))
            message = str(caught.exception)
            self.assertIn(f'File "{__file__}", line {line_with(place)}\n', message)
            self.assertLess(len(message), 400 + len(__file__))

    def test_bad_arguments_are_named(self):
        a, frozen, grid = np.ones(8), np.broadcast_to(1.0, 8), np.ones((8, 8))
        elsewhere = yoke.array(a, runtime=yoke.Runtime())
        for kind, cause, call in [
            (TypeError, "plain function", lambda: for_each(functools.partial(copy), 8)),
            (TypeError, "a is not a scalar; declare", lambda: for_each(copy, 8, a, write(a))),
            (TypeError, "a is a str", lambda: for_each(copy, 8, "a", write(a))),
            (OverflowError, "64 bits", lambda: for_each(copy, 8, 2**64, write(a))),
            (
                TypeError,
                "a has the dtype float16",
                lambda: for_each(copy, 8, read(np.float16(a)), write(a)),
            ),
            (
                TypeError,
                "b has the dtype uint8",
                lambda: for_each(copy, 8, read(a), sum_into(np.uint8(a))),
            ),
            (
                TypeError,
                "masked",
                lambda: for_each(copy, 8, read(np.ma.masked_equal(a, 1)), write(a)),
            ),
            (TypeError, "b cannot be a list", lambda: for_each(copy, 8, read(a), write([0] * 8))),
            (TypeError, "is a sum", lambda: for_each(copy, 8, read(ONES), sum_into(a))),
            (TypeError, "real number", lambda: transform_reduce(copy, 8, read(ONES), write(a))),
            (TypeError, "length or a range", lambda: for_each(copy, a, read(ONES), write(a))),
            (TypeError, "'speed'", lambda: for_each(copy, 8, read(ONES), write(a), speed=1)),
            (ValueError, "b is read-only", lambda: for_each(copy, 8, read(a), write(frozen))),
            (
                ValueError,
                "a has 5 axes",
                lambda: for_each(copy, 8, read(np.ones([1] * 5)), write(a)),
            ),
            (ValueError, "outside the array 'a'", lambda: for_each(copy, 9, read(ONES), write(a))),
            (
                ValueError,
                "'b' is written.*halo",
                lambda: for_each(copy, 8, read(a, halo=1), write(a)),
            ),
            (
                ValueError,
                "share memory",
                lambda: for_each(copy, 8, write(grid[0]), write(grid[:, 0])),
            ),
            (
                ValueError,
                "runtime",
                lambda: for_each(copy, 8, read(yoke.array(a)), write(elsewhere)),
            ),
            (
                ValueError,
                "steps of 1",
                lambda: for_each(copy, range(0, 8, 2), read(ONES), write(a)),
            ),
            (ValueError, "from 0", lambda: for_each(copy, range(-1, 8), read(ONES), write(a))),
            (ValueError, "1 to 4 axes", lambda: for_each(copy, (), read(ONES), write(a))),
            (ValueError, "'mean'", lambda: transform_reduce(element, 8, read(a), op="mean")),
            (ValueError, "halo", lambda: read(a, halo=-1)),
        ]:
            with self.subTest(cause):
                self.assertRaisesRegex(kind, cause, call)


PROGRAM = """
import sys, numpy as np, yoke, library
RATE = {rate}
TABLE = np.array([{entry}])
def body(i):
    return {term} + RATE + TABLE[0] + library.twice(i)
print(yoke.transform_reduce(body, 1), "numba" in sys.modules)
"""


class Cache(Case):
    def setUp(self):
        super().setUp()
        self.folder = Path("cache").resolve()
        patched = mock.patch.dict(os.environ, YOKE_CACHE_DIR=str(self.folder))
        patched.start()
        self.addCleanup(patched.stop)

    def start(self, rate=0, entry=0, term=0):
        line = [sys.executable, "-B", "-c", PROGRAM.format(rate=rate, entry=entry, term=term)]
        return subprocess.Popen(line, stdout=subprocess.PIPE, text=True)

    def output(self, **changes):
        return self.start(**changes).communicate(timeout=120)[0].strip()

    def test_processes_share_it_and_it_is_never_stale(self):
        Path("library.py").write_text("BASE = 0\ndef twice(i): return 2 * i + BASE")
        together = [self.start() for _ in range(3)]
        self.assertEqual({each.communicate(timeout=120)[0][0] for each in together}, {"0"})
        self.assertEqual(self.output(), "0 False")
        (entry,) = self.folder.iterdir()
        entry.write_bytes(entry.read_bytes()[:-9])
        self.assertEqual([self.output(), self.output()], ["0 True", "0 False"])
        changed = self.output(rate=1), self.output(entry=2), self.output(term=3)
        self.assertEqual(changed, ("1 True", "2 True", "3 True"))
        Path("library.py").write_text("BASE = 4\ndef twice(i): return 2 * i + BASE")
        self.assertEqual(self.output(), "4 True")

    def test_a_change_in_this_process_counts_and_a_scalars_compiles_nothing(self):
        settings, table, gain = types.ModuleType("settings"), np.zeros(1), 0.0
        settings.inner, settings.offset = numba.njit(lambda: 0), 0

        def body(i, scalar):
            return math.copysign(1, gain) + table[0] + settings.offset + settings.inner() + scalar

        with mock.patch.object(frontend, "lower", wraps=frontend.lower) as lower:
            self.assertEqual([transform_reduce(body, 1, each) for each in (1.0, 2.0)], [2, 3])
            self.assertEqual(lower.call_count, 1)
        found = []
        gain = -0.0
        found.append(transform_reduce(body, 1, 0.0))
        table[0] = 10
        found.append(transform_reduce(body, 1, 0.0))
        settings.offset = 100
        found.append(transform_reduce(body, 1, 0.0))
        settings.inner = lambda: 1000
        found.append(transform_reduce(body, 1, 0.0))
        self.assertEqual(found, [-1, 9, 109, 1109])

    def test_a_folder_that_cannot_be_used_is_done_without(self):
        self.folder.write_text("not a folder")
        self.assertEqual(transform_reduce(lambda i: i + 17, 2), 35)

    def test_the_entries_that_were_used_longest_ago_go(self):
        with mock.patch.object(cache, "MOST_BYTES", 2500):
            for age, key in enumerate("ab"):
                cache.store(key, bytes(1000))
                os.utime(self.folder / f"{key}.kernel", (age, age))
            cache.load("a")
            cache.store("c", bytes(1000))
        self.assertEqual([key for key in "abc" if cache.load(key)], ["a", "c"])


def grind(i, a, turns):
    for _ in range(turns):
        a[i] = math.sin(a[i] + 1)


def total_of_squares(count):
    return transform_reduce(lambda i: i * i, count)


class Process(Case):
    def python(self, code):
        line = [sys.executable, "-c", code]
        return subprocess.run(line, capture_output=True, text=True, timeout=120, check=False)

    def test_numba_is_needed_only_by_a_loop(self):
        loaded = "import sys, yoke; print({'numba', 'llvmlite'} & set(sys.modules))"
        self.assertEqual(self.python(loaded).stdout, "set()\n")
        absent = (
            "import sys; sys.modules['numba'] = None; import yoke; yoke.for_each(lambda i: 0, 1)"
        )
        self.assertIn('pip install "yoke-runtime[kernels]"', self.python(absent).stderr)

    def test_ctrl_c_and_a_timeout_stop_a_loop_while_other_threads_go_on(self):
        runtime = yoke.Runtime(threads=1, devices=[])

        def in_a_chain(a):
            with yoke.Chain(runtime=runtime) as chain:
                for _ in range(200):
                    chain.for_each(grind, len(a), update(a), 100)
                a[0]

        # Each would take minutes. The small one stays on this thread, and the large one does not.
        small, large = np.zeros(1 << 20), np.zeros(1 << 24)
        for_each(grind, 1, update(small), 1)
        for call in (
            lambda: for_each(grind, len(small), update(small), 5000, runtime=runtime),
            lambda: for_each(grind, len(large), update(large), 500, runtime=runtime),
            lambda: in_a_chain(yoke.array(small, runtime=runtime)),
        ):
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            self.assertRaises(KeyboardInterrupt, call)
        with self.assertRaises(TimeoutError):
            for_each(grind, len(small), update(small), 5000, runtime=runtime, timeout=0.01)
        self.assertEqual(transform_reduce(element, 8, read(ONES), runtime=runtime), 8)

    def test_threads_and_forked_children_compile_and_run(self):
        want = [sum(i * i for i in range(count)) for count in range(3000, 3008)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            self.assertEqual(pool.map_async(total_of_squares, range(3000, 3008)).get(100), want)
        with multiprocessing.pool.ThreadPool(4) as pool:
            self.assertEqual(pool.map(total_of_squares, range(3000, 3008)), want)

    def test_with_no_gpu_compiler_the_cpu_and_an_emulated_gpu_run_it(self):
        none = kernel.GpuCompiler("", "NVRTC is not available")
        with mock.patch.object(kernel, "gpu_compiler", lambda: none), warnings.catch_warnings():
            warnings.simplefilter("error")
            for how in {"devices": []}, {"emulated_gpus": 1}:
                runtime = yoke.Runtime(**how)
                self.assertEqual(transform_reduce(lambda i: i + 5, 9000, runtime=runtime), 40540500)
            transform_reduce(lambda i: i + 5, 9000, runtime=runtime, policy="gpu")
            self.assertGreater(yoke.last_report().gpu_tasks, 0)


@unittest.skipIf(kernel.gpu_compiler().why_none, "it needs NVRTC")
class ForTheGpu(Case):
    """NVRTC needs no GPU, so this finds much that would fail on one."""

    def test_each_kind_of_body_compiles(self):
        def mixed(t, z, y, x, a, totals):
            totals[x % 2] += np.float32(ONES[t] % a[t, z, y, x])
            return math.sin(a[t, z, y, x]) ** z

        def make_kernel(*given, real=yoke._core.make_kernel):
            images.append(given[-1])
            return real(*given)

        images, grid = [], np.ones((9, 9), "f4")
        with mock.patch.object(yoke._core, "make_kernel", make_kernel):
            for_each(step, (0, 0), read(grid, 1), write(grid.copy()), np.float32(1))
            for_each(filter_5_by_5, (0, 0), read(grid, 2), read_all(grid), write(grid.copy()))
            transform_reduce(element, 8, read(np.ones(8, "u2")))
            four = np.ones((2, 2, 2, 2), "f4")
            transform_reduce(mixed, four.shape, read(four), sum_into(np.zeros(2, "f4")), op="min")
        targets = (90, True, True), (120, True, False), (80, False, False), (75, True, True)
        for image, (compute_capability, strides, has_rim) in zip(images, targets, strict=True):
            code, symbol = image(compute_capability, strides, has_rim)
            self.assertEqual(code[:4], b"\x7fELF")
            self.assertIn("stride_kernel" if strides else "task_kernel", symbol)


if __name__ == "__main__":
    unittest.main()

"""The installed module as a part of a Python program."""

import functools
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import yoke
from harness import LINES, THRESHOLD, Case, laid_out_factors, random_array

PACKAGE = Path(yoke.__file__).parent
SAMPLES = random_array(300_000, "u1")
KEPT = yoke.array(SAMPLES)


def python(code):
    line = [sys.executable, "-c", "import numpy as np, yoke\n" + code]
    return subprocess.run(line, capture_output=True, text=True, timeout=120, check=True).stdout


def totals(given):
    return yoke.sum(given), yoke.sum(KEPT)


class HostTensor:
    """Speaks DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class Data(Case):
    def test_arrays_are_read_where_they_lie(self):
        a = random_array((2000, 2000), "u2")
        a >>= 6
        others = a[::-1], np.pad(a, 1)[1:-1, 1:-1], a.astype(">u2"), a.astype("f2")
        for given in a, a.T, np.load(self.save(a), mmap_mode="r"), HostTensor(a), *others:
            tracemalloc.start()
            counts, total = (
                yoke.histogram(given, 4, (0, 1024))[0],
                yoke.sum(given, dtype="f8" if given is others[-1] else None),
            )
            yoke.max(given, axis=0)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            self.assertLess(peak, a.nbytes / 20)
            self.assertEqual(
                (counts.tolist(), total), (np.histogram(a, 4, (0, 1024))[0].tolist(), a.sum())
            )

    def test_lists_and_single_values(self):
        self.assertEqual(yoke.histogram([1, 2, 2], 2)[0].tolist(), [1, 2])
        self.assertEqual((yoke.sum(3, policy=None), yoke.max([[1.5], [2]])), (3, 2))
        zeros = yoke.sum([[-0.0, -0.0], [-0.0, 0.0]], axis=1, initial=-0.0)
        self.assertEqual(np.signbit(zeros).tolist(), [True, False])
        self.assertEqual(yoke.pad([[1]], {1: (1, 0)}).tolist(), [[0, 1]])

    def test_what_a_masked_array_hides_does_not_count(self):
        a = np.ma.masked_equal([[1, 99], [99, 99]], 99)
        self.assertEqual((yoke.sum(a), yoke.max(a), yoke.compact(a).tolist()), (1, 1, [1]))
        self.assertIs(yoke.min(a[1]), np.ma.masked)
        for reduce in yoke.sum, yoke.min, yoke.max:
            self.assertEqual(reduce(a, axis=1).tolist(), [1, None])
        self.assertEqual((yoke.percentile(a, 90), yoke.bincount(a[0]).tolist()), (1, [0, 1]))
        self.assertEqual(yoke.unpad(a, {0: (0, 1)}).tolist(), [[1, None]])
        self.assertEqual(yoke.pad(a[0], 1, "edge").tolist(), [1, 1, None, None])
        self.assertEqual(yoke.matmul(a, a).tolist(), np.ma.dot(a, a).tolist())

    def test_out_may_overlap_an_input(self):
        a = np.arange(9.0).reshape(3, 3)
        want = a @ a
        self.assert_same(yoke.matmul(a, a, out=a), want)
        self.assertEqual(yoke.pad(a[0, :1], 1, out=a[0]).tolist(), [0, want[0, 0], 0])

    def test_a_kept_array_crosses_the_link_once_and_again_when_it_is_edited(self):
        kept = yoke.array(SAMPLES, runtime=yoke.Runtime(emulated_gpus=1))
        crossed = []
        for step in range(3):
            if step == 2:
                kept[:] = 1
            total = yoke.sum(kept, policy="gpu")
            crossed.append(yoke.last_report().to_gpu)
        self.assertEqual((crossed, total), ([len(SAMPLES), 0, len(SAMPLES)], len(SAMPLES)))
        self.assert_same(np.asarray(pickle.loads(pickle.dumps(KEPT))), SAMPLES)

    def test_a_kept_arrays_padding_stays_on_the_gpu(self):
        kept = yoke.array(SAMPLES, runtime=yoke.Runtime(emulated_gpus=1))
        padded = yoke.pad(kept, 1, "edge", policy="gpu")
        self.assertEqual(yoke.last_report().from_gpu, 0)
        self.assert_same(np.asarray(padded), np.pad(SAMPLES, 1, "edge"))

    def test_counts_are_added_to_those_there_or_else_left_alone(self):
        totals = np.array([5, 2**63 - 3])
        self.assertIs(yoke.histogram([0, 1, 1], 2, (0, 1), add_to=totals)[0], totals)
        self.assertIs(yoke.bincount([0], add_to=totals), totals)
        for kind, cause, call in [
            (OverflowError, "int64", lambda: yoke.bincount([0, 1], add_to=totals)),
            (ValueError, "3 are needed", lambda: yoke.bincount([0, 2], add_to=totals)),
            (ValueError, "range", lambda: yoke.histogram([0, 1], 2, add_to=totals)),
            (ValueError, "range", lambda: yoke.histogram2d([0], [1], 2, add_to=totals)),
            (ValueError, "shape", lambda: yoke.histogram([0], [0, 1], add_to=totals)),
            (ValueError, "density", lambda: yoke.histogram([0], 2, (0, 1), True, add_to=totals)),
            (TypeError, "float64", lambda: yoke.bincount([0], [0.5], add_to=totals)),
        ]:
            self.assertRaisesRegex(kind, cause, call)
        self.assertEqual(totals.tolist(), [7, 2**63 - 1])
        plane = yoke.histogram2d([0, 1], [1, 1], [0, 1, 2])[0]
        yoke.histogram2d([1], [1], [0, 1, 2], add_to=plane)
        self.assertEqual(plane.tolist(), [[0, 1], [0, 2]])

    def test_no_sum_of_weights_is_rounded_on_its_way(self):
        mixed = [np.array([2**53 + 1]), np.uint8([1])]
        self.assertEqual(yoke.histogram([1], 1, weights=mixed)[0].tolist(), [[2**53 + 1], [1]])
        count = functools.partial(yoke.histogram, [1, 1], 1, (0, 2))
        wide, narrow = np.zeros(1), np.zeros(1, "f4")
        count(weights=np.float32([2**24, 1]), add_to=wide)
        self.assertRaises(OverflowError, count, weights=np.float32([3e38] * 2), add_to=narrow)
        self.assertEqual((wide[0], narrow[0]), (2**24 + 1, 0))

    def test_a_percentile_for_each_pixel_of_a_stack(self):
        stack = random_array((3, 1500, 1500), "u1")
        self.assert_same(yoke.percentile(stack, 50, axis=0), np.sort(stack, 0)[1].astype(float))

    def test_a_kept_array_brings_its_runtime_in_any_place(self):
        kept = functools.partial(yoke.array, runtime=yoke.Runtime(emulated_gpus=1))
        for call in [
            lambda: yoke.histogram([0, 1, 2], 2, mask=kept(np.ones(3)), policy="gpu"),
            lambda: yoke.histogram([0, 1, 2], 2, weights=kept(np.ones((1, 3))), policy="gpu"),
            lambda: yoke.histogramdd(kept(np.ones((3, 2))), 2, policy="gpu"),
        ]:
            self.assertEqual((call()[0].sum(), yoke.last_report().cpu_tasks), (3, 0))

    def test_errors_are_the_usual_kinds_and_name_the_argument(self):
        a = np.ones((2, 2))
        for kind, cause, call in [
            (NotImplementedError, "method", lambda: yoke.percentile(a, 5, method="median")),
            (ValueError, "no samples", lambda: yoke.percentile([], 5)),
            (ValueError, "100", lambda: yoke.percentile(a, np.nan)),
            (ValueError, "negative", lambda: yoke.bincount([1, -1])),
            (ValueError, "more than", lambda: yoke.bincount([2**62])),
            (TypeError, "integers", lambda: yoke.bincount([0.5])),
            (ValueError, "more than", lambda: yoke.histogram2d([1], [1], 10**5)),
            (ValueError, "finite", lambda: yoke.histogram2d([1], [np.nan])),
            (ValueError, "axis 0 has 2", lambda: yoke.unpad(a, 2)),
            (OverflowError, "int8", lambda: yoke.pad([300], 1, out=np.zeros(3, "i1"))),
            (OverflowError, "sum", lambda: yoke.sum([[2**62] * 2] * 2, axis=0)),
            (NotImplementedError, "mode", lambda: yoke.pad(a, 1, "median")),
            (
                NotImplementedError,
                "reflect_type",
                lambda: yoke.pad(a, 1, "reflect", reflect_type="odd"),
            ),
            (NotImplementedError, "int64", lambda: yoke.matmul([2**40], [2**40])),
            (TypeError, "stat_length", lambda: yoke.pad(a, 1, stat_length=2)),
            (TypeError, "casting", lambda: yoke.matmul(a, a, casting="no")),
            (TypeError, "weights.*complex", lambda: yoke.histogram(a, weights=a * 1j)),
            (TypeError, "object", lambda: yoke.pad(a.astype(object), 1)),
            (TypeError, "observers", lambda: yoke.sum(a, observers=[1])),
            (TypeError, "runtime must be a Runtime", lambda: yoke.sum(a, runtime="cpu")),
            (OverflowError, "40000", lambda: yoke.pad(np.int16([1]), 1, constant_values=40000)),
            (ValueError, "NaN", lambda: yoke.pad([1], 1, constant_values=np.nan)),
            (ValueError, "pad_width: axis 5", lambda: yoke.pad(a, {5: 1})),
            (ValueError, "mask", lambda: yoke.histogram(a, mask=[1, 0, 1])),
            (ValueError, "out", lambda: yoke.pad(a, 1, out=a)),
            (ValueError, "policy.*'fast'", lambda: yoke.sum(a, policy="fast")),
            (
                ValueError,
                "GPU",
                lambda: yoke.sum(a, policy="gpu", runtime=yoke.Runtime(devices=[])),
            ),
            (ValueError, "not finite", lambda: yoke.histogram(np.full(10**5, np.nan))),
            (MemoryError, "", lambda: yoke.pad(a, 10**8)),
        ]:
            self.assertRaisesRegex(kind, cause, call)


class Process(Case):
    def test_importing_and_a_small_call_start_no_cuda(self):
        environment = {**os.environ, "LD_DEBUG": "libs"}
        line = [sys.executable, "-c", "import yoke; yoke.histogram([1, 2])"]
        loads = subprocess.run(line, capture_output=True, text=True, env=environment, check=True)
        self.assertIn("libyoke_runtime", loads.stderr)
        self.assertNotIn("libcuda", loads.stderr)

    def test_the_package_carries_its_types_and_its_docstrings(self):
        self.assertTrue((PACKAGE / "py.typed").exists() and (PACKAGE / "_core.pyi").exists())
        self.assertEqual([name for name in yoke.__all__ if not getattr(yoke, name).__doc__], [])

    def test_the_command_is_installed(self):
        command = PACKAGE.parent / "bin" / "yoke"
        self.assertEqual(
            subprocess.check_output([command, "--version"], text=True), f"yoke {yoke.__version__}\n"
        )
        self.assertEqual(
            subprocess.run(
                [command, "watch", "--", "false"], capture_output=True, check=False
            ).returncode,
            1,
        )

    def test_ctrl_c_and_a_timeout_stop_a_run_while_other_threads_go_on(self):
        a, slow = np.ones((6000, 6000), "i4"), yoke.Runtime(threads=1, devices=[])
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        self.assertRaises(KeyboardInterrupt, yoke.matmul, a, a, runtime=slow)
        self.assertIsNone(yoke.last_report())
        self.assertRaises(TimeoutError, yoke.matmul, a, a, runtime=slow, timeout=0.01)
        self.assertEqual(yoke.sum(SAMPLES, runtime=slow), SAMPLES.sum())

    def test_threads_share_the_default_runtime(self):
        with ThreadPoolExecutor(4) as pool:
            sums = list(pool.map(lambda size: yoke.sum(SAMPLES[:size]), range(0, 300_000, 3000)))
        self.assertEqual(sums, [SAMPLES[:size].sum() for size in range(0, 300_000, 3000)])

    def test_python_exits_while_a_daemon_thread_is_in_a_call(self):
        loop = "def work():\n while True: yoke.sum(np.ones(10**6))\n"
        start = "import threading, time; threading.Thread(target=work, daemon=True).start()\n"
        for _ in range(5):
            self.assertEqual(python(loop + start + "time.sleep(0.05); print('end')"), "end\n")

    def test_child_processes_of_each_kind(self):
        totals(SAMPLES)
        for method in "fork", "spawn":
            with multiprocessing.get_context(method).Pool(2) as pool:
                found = pool.map_async(totals, [SAMPLES, KEPT]).get(100)
            self.assertEqual(found, [(SAMPLES.sum(),) * 2] * 2)


class Shortcuts(Case):
    def test_the_min_and_max_of_bools_are_right_wherever_the_deciding_one_is(self):
        for place in 0, 511, 512, 199_999, None:
            a = np.zeros(400_000, bool)[::-2]
            if place is not None:
                a[place] = True
            self.assertIs(yoke.max(a), np.bool(place is not None))
            self.assertIs(yoke.min(~a.reshape(500, 400).T), np.bool(place is None))
            for rows in a.reshape(400, 500), ~a.reshape(10, 20_000):
                self.assert_same(yoke.max(rows, 1), rows.max(1))
                self.assert_same(yoke.min(rows, 1), rows.min(1))

    def test_factors_are_multiplied_where_they_lie(self):
        emulated = {"runtime": yoke.Runtime(threads=2, emulated_gpus=1), "policy": "dynamic"}
        for a, b in laid_out_factors(np.asarray):
            for how in {}, emulated:
                np.testing.assert_array_equal(yoke.matmul(a, b, **how), a @ b, strict=True)

    def test_sparse_totals_take_only_the_pages_that_they_touch(self):
        code = """
x = np.zeros(200_000, int); x[0] = 10**8
counts = yoke.bincount(x)
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(counts[0], counts[-1], peak < 400_000)
"""
        self.assertEqual(python(code).split(), ["199999", "1", "True"])

    def test_a_product_that_float16_cannot_hold_warns(self):
        a = np.full((1, 2), 300, "f2")
        for b in a.T, a[0]:
            with self.assertWarnsRegex(RuntimeWarning, "overflows float16") as caught:
                self.assertEqual(yoke.matmul(a, b), np.inf)
            self.assertEqual(caught.filename, __file__)

    def test_a_long_product_of_halves_is_rounded_as_numpy_does(self):
        rng = np.random.default_rng(3)
        a = (rng.integers(-900, 900, (400_003, 6)) / 64).astype("f2")
        b = (rng.integers(-900, 900, (3, 11)) / 64).astype("f2")
        b[:, 0] = 2.0**-24
        for left in a[:, :3].copy(), a[::-1, ::2], np.asfortranarray(a[:, 3:]):
            self.assert_same(yoke.matmul(left, b), (left.astype("f8") @ b).astype("f2"))
        a[-2] = 60_000
        with self.assertWarnsRegex(RuntimeWarning, "overflows float16"):
            self.assertTrue(np.isinf(yoke.matmul(a[:, :3], b)[-2]).any())

    def test_a_product_of_halves_with_no_rows_is_still_a_run(self):
        self.assertEqual(yoke.matmul(np.ones((0, 3), "f2"), np.ones((3, 2), "f2")).shape, (0, 2))
        self.assertEqual(yoke.last_report().workload, "matmul")

    def test_percentiles_of_wide_integers_that_share_their_high_bits(self):
        noise = np.random.default_rng(5).integers(0, 70_000, 40_000)
        for dtype in "i4", "u4", "i8", "u8":
            limits = np.iinfo(dtype)
            for base in limits.min, max(limits.min, -35_000), 1 << 20, limits.max - 69_999:
                for offsets in noise, noise * 0, noise % 2:
                    a = np.array(offsets.astype(object) + base, dtype)
                    found = yoke.percentile(a, [0, 31, 100], method="lower")
                    self.assert_same(found, np.percentile(a, [0, 31, 100], method="lower"))

    def test_a_large_result_has_every_element(self):
        a = np.arange(9 << 20, dtype="i4") + 1
        self.assert_same(yoke.pad(a, 3, "edge"), np.pad(a, 3, "edge"))
        self.assert_same(yoke.max(np.stack([a, a]), 0), a)
        self.assert_same(yoke.bincount(a), np.bincount(a))

    def test_bincount_looks_past_a_minlength_that_is_too_short(self):
        for dtype in "i1", "u2", "i8":
            x = np.array([0, 5, 5, 100], dtype)
            for length in 0, 1, 100, 101, 300:
                self.assert_same(yoke.bincount(x, minlength=length), np.bincount(x, None, length))
            self.assert_same(yoke.bincount(x, x * 0.0, 6), np.zeros(101))
        with self.assertRaisesRegex(ValueError, "no negative"):
            yoke.bincount(np.int8([1, -1]), minlength=4)


class Studying(Case):
    def test_a_report_stats_and_a_trace(self):
        runtime = yoke.Runtime(threads=2, emulated_gpus=1)
        stats, trace = yoke.Stats(), yoke.Trace()
        tasks_of_64_kib = np.resize(SAMPLES, 40 << 16)
        yoke.histogram(tasks_of_64_kib, runtime=runtime, alpha=0.4, observers=[stats, trace])
        report = yoke.last_report()
        self.assertEqual((report.device, report.cpu_tasks, report.gpu_tasks), ("emulated", 16, 24))
        self.assertEqual([dump["yoke.tasks::gpu"] for dump in stats.dumps()], [24])
        self.assertIn("Begin Simulation Statistics", stats.text())
        self.assertTrue(json.loads(trace.json())["traceEvents"])
        self.assertEqual((runtime.gpus(), runtime.threads), (["emulated"], 2))

    def test_plugins_are_functions(self):
        threshold = yoke.load_plugin(THRESHOLD)["threshold"]
        samples = random_array((300, 200), "f4").T
        result = threshold(samples, level=-0.25, policy="cpu")
        self.assertEqual(result["above"], (samples > -0.25).sum())
        self.assert_same(result["array"], (samples > -0.25).astype("u1"))
        self.assertEqual(yoke.load_plugin(LINES)["lines"](SAMPLES)["lines"], (SAMPLES == 10).sum())
        kept = yoke.array(SAMPLES, runtime=yoke.Runtime(emulated_gpus=1))
        for crossing in len(SAMPLES), 0:
            found = yoke.load_plugin(LINES)["lines"](kept, policy="gpu")["lines"]
            self.assertEqual((found, yoke.last_report().to_gpu), ((SAMPLES == 10).sum(), crossing))
        self.assertRaisesRegex(ValueError, "unknown option --lvl", threshold, samples, lvl=1)
        self.assertRaisesRegex(ValueError, "takes f32", threshold, SAMPLES)
        self.assertRaisesRegex(ValueError, "cannot be loaded", yoke.load_plugin, "absent.so")

    def test_a_plugins_loop_takes_a_kept_array_where_it_lies(self):
        twice = yoke.load_plugin(LINES.with_name("libloop_plugin.so"))["twice"]
        a = random_array((300, 200), "f4")
        kept = yoke.array(a * 0, runtime=yoke.Runtime(emulated_gpus=1))
        yoke.pad(a, 0, out=kept, policy="gpu")
        for policy in "gpu", "cpu", "gpu":
            self.assert_same(twice(kept, policy=policy)["array"], 2 * a)
            self.assertEqual(yoke.last_report().to_gpu, 0)


if __name__ == "__main__":
    unittest.main()

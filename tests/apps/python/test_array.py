"""yoke.Array as an array, and among threads and processes."""

import operator
import os
import pickle
import threading
import traceback
import unittest
import warnings
from contextlib import contextmanager

import numpy as np
import yoke
from numpy.testing import assert_array_equal

RUNTIME = yoke.Runtime(threads=1, emulated_gpus=1)
GRID = np.arange(12).reshape(3, 4) % 5

# Each runs on a numpy array and on a yoke.Array, both named k.
WRITES = [
    "k[k != 0] = 9",
    "k[(k > 1) & ~(k == 3)] = -1",
    "k[0][1] = 9",
    "k[1:][::-1][0, 1:][...] = 7",
    "k[..., None][2][3] = 8",
    "k[0] += 1",
    "k[0][1] *= 5",
    "k[[0, 2]] -= 1",
    "k *= k",
    "k[:, 0] = k[:, 1]",
    "row = k[0]; k[0, 0] = 5; row += 1",
    "row = k[1]; row[:2] = 6; k[0] = row",
    "row = k[0]; k[1] = 7; row[0] += 1; row[1:][0] += 1; row[1] += 1",
    "own = np.array(k); own += 1; k[0] = own[1]",
    "own = np.copy(k); own += 1; k[0] = own[1]",
    "own = np.asarray(k, float); own += 1; k[0] = own[1]",
    "for row in k: row[0] = 7",
    "for row in k[1:]: row += 2",
    "np.add(k, 1, out=k, where=k > 1)",
    "np.divmod(k[0], 2, out=(k[1], k[2]))",
    "np.add.at(k, ([0, 0], [1, 1]), 3)",
    "np.add.at(k[1], [0, 0], 3)",
    "own = k[0].copy(); own[0] = 9; own += 1; k[1] = own",
    "k[-1] = 9",
    "np.flip(k)[0] = 9",
    "k[::-2, 1:] = 9",
    "k[None, 1] = 9",
    "k[True] = 9",
    "k[[False, True, True], 2] = 9",
    "k[[[-1], [0]], [1, 2]] = 9",
    "k[2:1] = 9",
    "k.reshape(2, 6)[1] = 9",
    "flat = k.reshape(-1); flat += 1; flat[3:6][1] = 0",
    "yoke.pad(k.reshape(4, 3)[0], (0, 9), out=k.reshape(12))",
    "yoke.pad(k.reshape(12), 0, out=k.reshape((12,)))",
    "yoke.pad(k[0, :2], 1, out=k[1])",
    "yoke.max(k, out=k[0, 0, ...])",
    "yoke.pad(k, 0, out=k)",
    "yoke.matmul(k, np.ones((4, 4), int), k)",
]


def on_the_gpu(values):
    kept = yoke.array(values, runtime=RUNTIME)
    yoke.sum(kept, policy="gpu")
    return kept


@contextmanager
def repeating(work):
    """Another thread does the work again and again. Gives the list of what it returned."""
    done, begun, results = threading.Event(), threading.Event(), []

    def repeat():
        while not done.is_set():
            try:
                results.append(work())
            except Exception as error:
                results.append(error)
            begun.set()

    thread = threading.Thread(target=repeat)
    thread.start()
    begun.wait()
    try:
        yield results
    finally:
        done.set()
        thread.join()


def status_of_child(work):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return os.waitpid(child, 0)[1]


class AsAnArray(unittest.TestCase):
    def test_operators_work_by_element(self):
        kept = on_the_gpu(GRID)
        for name in "eq", "ne", "lt", "le", "gt", "ge", "add", "and_":
            apply = getattr(operator, name)
            for other in 2, GRID[1], on_the_gpu(GRID[::-1]):
                assert_array_equal(apply(kept, other), apply(GRID, np.asarray(other)), strict=True)
                assert_array_equal(apply(other, kept), apply(np.asarray(other), GRID), strict=True)
        self.assertEqual(yoke.histogram(kept, 1, mask=kept != 0)[0], np.count_nonzero(GRID))

    def test_truth_membership_and_iteration_are_numpys(self):
        self.assertEqual([bool(yoke.array(each)) for each in ([0], [2], 0)], [False, True, False])
        self.assertRaisesRegex(ValueError, "ambiguous", bool, yoke.array(GRID))
        self.assertEqual((4 in yoke.array(GRID), 5 in yoke.array(GRID)), (True, False))
        self.assertRaises(TypeError, list, yoke.array(3))

    def test_each_write_reaches_both_sides(self):
        for code in WRITES:
            with self.subTest(code):
                want, kept = GRID.copy(), on_the_gpu(GRID)
                for k in want, kept:
                    exec(code, {"k": k, "np": np, "yoke": yoke})
                assert_array_equal(kept, want)
                self.assertEqual(yoke.sum(kept, policy="gpu"), want.sum())

    def test_a_write_that_cannot_reach_the_array_raises(self):
        kept = on_the_gpu(GRID)
        for code in [
            "k[0].fill(9)",
            "k[1].sort()",
            "k[:2].T[0] = 9",
            "k[:2].reshape(-1)[0] = 9",
            "k[0].flat[0] = 9",
            "np.copyto(k[0], 9)",
            "np.asarray(k[0])[0] = 9",
            "np.add.at(k[:2].T, 0, 9)",
            "np.asarray(k)[0] = 9",
            "np.asarray(k, k.dtype)[0] = 9",
            "np.ravel(k)[0] = 9",
            "np.transpose(k)[0] = 9",
            "np.reshape(k, -1)[0] = 9",
            "np.split(k, 3)[0][0] = 9",
            "np.atleast_3d(k)[0] += 9",
        ]:
            with self.subTest(code):
                self.assertRaisesRegex(ValueError, "read-only", exec, code, {"k": kept, "np": np})

    def test_an_outdated_part_cannot_undo_a_write(self):
        for write in "k[0] = 7", "k[0][...] = 7", "k += 7", "yoke.pad(GRID + 7, 0, out=k)":
            for undo in "row[0] += 1", "row[:2][0] += 1", "row[1] = row[0]", "row[:] = row + 1":
                with self.subTest(write, undo=undo):
                    kept = on_the_gpu(GRID)
                    names = {"k": kept, "row": kept[0], "yoke": yoke, "GRID": GRID}
                    exec(write, names)
                    self.assertRaisesRegex(ValueError, "has changed", exec, undo, names)
                    self.assertEqual(kept[0, 0], 7)

    def test_an_index_brings_back_the_rows_that_only_the_gpu_has(self):
        values = np.arange(600).reshape(200, 3)
        many = np.arange(10, 190, 2)
        for index in -3, (None, 7, 1), np.s_[150:20:-9], np.s_[5::2], [4, -4], many, values > 550:
            with self.subTest(str(index)):
                kept = on_the_gpu(values * 0)
                yoke.pad(values, 0, out=kept, policy="gpu")
                assert_array_equal(kept[index], values[index])
                kept[index] = -1
                want = values.copy()
                want[index] = -1
                self.assertEqual(yoke.sum(kept, policy="gpu"), want.sum())

    def test_a_write_moves_only_its_rows(self):
        kept = on_the_gpu(np.zeros((64, 4096), "u1"))
        kept[3], kept[::40, 9], kept[50:][1] = 1, 1, 1
        kept[8:10] += 1
        self.assertEqual(yoke.sum(kept, policy="gpu"), 4 * 4096 + 2)
        self.assertEqual(yoke.last_report().to_gpu, 6 * 4096)

    def test_a_reshaped_array_is_still_on_the_gpu(self):
        cube = on_the_gpu(GRID).reshape(2, -1, 2)
        self.assertEqual((type(cube), cube.shape, cube.ndim), (yoke.Array, (2, 3, 2), 3))
        self.assertEqual((yoke.sum(cube, policy="gpu"), yoke.last_report().to_gpu), (GRID.sum(), 0))
        self.assertRaisesRegex(ValueError, "cannot reshape", cube.reshape, 5)

    def test_dlpack_gives_a_copy_of_the_latest_values(self):
        kept = on_the_gpu(GRID * 0)
        yoke.pad(GRID, 0, out=kept, policy="gpu")
        marked, own = np.from_dlpack(kept), np.from_dlpack(kept, copy=True)
        assert_array_equal(marked, GRID, strict=True)
        self.assertEqual((marked.flags.writeable, own.flags.writeable), (False, True))
        self.assertRaises(BufferError, np.from_dlpack, kept, copy=False)

    def test_what_was_read_keeps_its_values(self):
        kept = on_the_gpu(GRID)
        kept[0], kept[1] = kept[1], kept[0]
        assert_array_equal(kept, GRID[[1, 0, 2]])
        self.assertIs(type(pickle.loads(pickle.dumps(kept[0]))), np.ndarray)


class AmongThreads(unittest.TestCase):
    SIZE = 1 << 18

    def test_a_call_sees_all_of_a_write_or_none(self):
        kept = on_the_gpu(np.zeros(self.SIZE, "i4"))
        with repeating(lambda: yoke.sum(kept, policy="gpu") / self.SIZE) as means:
            for value in range(1, 40):
                kept[...] = np.full(self.SIZE, value, "i8")
                self.assertEqual(yoke.sum(kept, policy="gpu"), value * self.SIZE)
        self.assertLessEqual(set(means), set(range(40)))

    def test_an_array_in_a_list_takes_its_turn_too(self):
        kept = yoke.array(np.zeros(1 << 18))

        def count():
            return yoke.histogramdd(bins=[[0, 1, 2]], sample=[kept], weights=[kept])[0].sum()

        with repeating(count) as sums:
            for value in range(100):
                kept[...] = value % 2
        self.assertLessEqual(set(sums), {0, kept.size})

    def test_a_read_waits_for_a_call_that_writes(self):
        kept = on_the_gpu(np.zeros(self.SIZE, "i4"))
        with repeating(lambda: int(np.ptp(np.asarray(kept)))) as spreads:
            for value in range(1, 20):
                yoke.pad(np.full(self.SIZE, value, "i4"), 0, out=kept, policy="gpu")
        self.assertEqual(set(spreads), {0})

    def test_two_threads_that_copy_opposite_ways_both_end(self):
        a, b = on_the_gpu(GRID), on_the_gpu(GRID)
        with repeating(lambda: yoke.pad(a, 0, out=b) is b) as results:
            for _ in range(100):
                yoke.pad(b, 0, out=a)
        self.assertEqual(set(results), {True})

    def test_a_child_forked_during_a_read_can_write(self):
        kept = on_the_gpu(np.ones(self.SIZE, "i4"))

        def write():
            kept[0] = 3
            self.assertEqual(yoke.sum(kept), self.SIZE + 2)
            yoke.pad(np.int32([5]), (0, self.SIZE - 1), out=kept)
            self.assertEqual(yoke.sum(kept), 5)
            self.assertIsInstance(yoke.pad(kept, 1), yoke.Array)

        with repeating(lambda: yoke.sum(kept, policy="gpu")) as sums:
            self.assertEqual([status_of_child(write) for _ in range(10)], [0] * 10)
        self.assertEqual(set(sums), {self.SIZE})

    def test_a_child_forked_during_a_write_has_what_only_the_gpu_had(self):
        ones, product = on_the_gpu(np.ones((64, 64), "i4")), on_the_gpu(np.zeros((64, 64), "i4"))
        with repeating(
            lambda: yoke.matmul(ones, ones, product, policy="gpu") is product
        ) as results:
            for _ in range(5):
                self.assertEqual(status_of_child(lambda: assert_array_equal(product, 64)), 0)
        self.assertEqual(set(results), {True})


if __name__ == "__main__":
    unittest.main()

"""`reduce --axis`."""

import itertools
import unittest
from pathlib import Path

import numpy as np
from harness import EMULATED, Case, random_array


class ReduceAlong(Case):
    setting: tuple[str, ...] = ("--verify",)

    def test_every_set_of_axes_agrees_with_numpy(self):
        array = random_array((3, 5, 9), "i2")
        name = self.save(array)
        sets = (axes for count in (1, 2, 3) for axes in itertools.combinations(range(3), count))
        for axes, op in zip(sets, itertools.cycle(("sum", "min", "max"))):
            got = self.written("reduce", name, "--op", op, "--axis", ",".join(map(str, axes)))
            self.assert_same(got, np.asarray(getattr(array, op)(axes)))
        got = self.written("reduce", name, "--op", "sum", "--axis", -1, "--axis", 0)
        self.assert_same(got, array.sum((0, 2)))

    def test_a_float_sum_has_the_same_bits_wherever_it_runs_and_however_it_is_stored(self):
        array = random_array((9000, 3), "f4")
        sums = ("reduce", "--op", "sum", "--axis", 0)
        want = self.written(*sums, self.save(array))
        np.testing.assert_allclose(want, array.sum(0, dtype="f8"), rtol=1e-9)
        for more in EMULATED, (*EMULATED, "--memory", "device", "--policy", "gpu"), ("--reps", 2):
            self.assert_same(self.written(*sums, "in.npy", *more), want)
        self.assert_same(self.written(*sums, self.save(np.asfortranarray(array))), want)

    def test_several_files_are_a_first_axis(self):
        stack = random_array((3, 4, 5), "u1")
        names = [self.save(frame, f"{at}.npy") for at, frame in enumerate(stack)]
        self.assert_same(self.written("reduce", *names, "--op", "max", "--axis", 0), stack.max(0))
        odd = self.save(stack[0, :2])
        self.refused("one shape", "reduce", *names, odd, "--op", "max", "--axis", 0)

    def test_a_small_result_is_printed_and_any_is_in_the_json(self):
        sums = ("reduce", self.save(np.arange(12).reshape(2, 2, 3)), "--op", "sum", "--axis", 1)
        self.assertIn("sum: 2x3 i64\n   3   5   7\n  15  17  19\n", self.text(*sums))
        want = {"op": "sum", "dtype": "i64", "shape": [2, 3], "values": [[3, 5, 7], [15, 17, 19]]}
        self.assertEqual(self.report(*sums)["result"], want)
        self.save(np.zeros((99, 2)))
        self.assertIn("sum: 99 f64; -o or --json gives the values", self.text(*sums))

    def test_empty_axes(self):
        name = self.save(np.zeros((0, 3)))
        self.assert_same(self.written("reduce", name, "--op", "sum", "--axis", 0), np.zeros(3))
        self.assert_same(self.written("reduce", name, "--op", "max", "--axis", 1), np.zeros(0))
        self.refused("empty axis has no min", "reduce", name, "--op", "min", "--axis", 0)

    def test_refusals(self):
        sums = ("reduce", self.save(np.full((2, 2), 2**62)), "--op", "sum", "--axis")
        self.refused("takes -2 to 1, not '2'", *sums, 2)
        self.refused("axis 1 twice", *sums, 1, "--axis", -1)
        self.refused("overflows i64", *sums, 0)
        self.refused("--stream.*--axis", *sums, 0, "--stream")
        self.refused("--strategy", *sums, 0, "--strategy", "atomic")
        self.refused("--dump-at", *sums, 0, "--stats", "stats.txt", "--dump-at", "after-launch")
        Path("gaps.csv").write_text("a,b\n1,\n3,4\n", "utf-8")
        self.refused("1 of its samples are missing", "reduce", "gaps.csv", *sums[2:], 0)


if __name__ == "__main__":
    unittest.main()

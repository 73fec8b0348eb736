"""Loops whose body is a Python function: their results and their faults, on each side."""

import collections
import enum
import json
import math
import unittest

import numpy as np
import yoke
from bodies import OnEachSide, copy, element, filter_5_by_5, filtered, step, stepped, tap
from harness import random_array
from yoke import for_each, overwrite, read, read_all, sum_into, transform_reduce, update, write

GRID = random_array((301, 517), "f8")
INNER = range(1, 300), range(517)
TAPS = np.array([1, 2, 4])
Gains = collections.namedtuple("Gains", "low high")
GAINS = Gains(0.5, 2.0)


class Kind(enum.IntEnum):
    ODD = 3


class Results(OnEachSide):
    def test_a_stencil_gives_numpys_bits_and_leaves_the_other_rows(self):
        for how in self.sides():
            b = np.full_like(GRID, 7)
            for_each(step, INNER, read(GRID, halo=1), write(b), 0.3, **how)
            self.assert_same(b[1:-1], stepped(GRID, 0.3)[1:-1])
            self.assertEqual(set(b[[0, -1]].flat), {7})
            report = yoke.last_report()
            self.assertEqual(report.workload, "step")
            self.assertEqual(report.gpu_tasks > 0, how.get("policy") != "cpu")

    def test_a_periodic_halo_goes_round(self):
        for how in self.sides():
            for place in np.array, self.kept:
                b = place(np.zeros_like(GRID))
                a = read(place(GRID), halo=1, periodic=True)
                for_each(step, GRID.shape, a, overwrite(b), 0.3, **how)
                self.assert_same(np.array(b), stepped(GRID, 0.3))

    def test_a_filter_with_loops_of_its_own_is_not_fused(self):
        a, weights = GRID.astype("f4"), random_array((5, 5), "f4")
        grid = range(2, 299), range(2, 515)
        for how in [
            *self.sides(),
            {"runtime": self.runtime, "policy": "gpu", "launch": "resident"},
        ]:
            b = np.zeros_like(a)
            for_each(filter_5_by_5, grid, read(a, halo=2), read_all(weights), write(b), **how)
            self.assert_same(b, filtered(a, weights))

    def test_a_body_may_test_for_the_edges_itself(self):
        def guarded(y, x, a, b, c, radius):
            b[y, x] = (a[y - 1, x] if y > 0 else 0) + (a[y, x + 3] if x + 3 < a.shape[1] else 0)
            c[y, x] = 0
            for far in range(-radius, radius + 1):
                c[y, x] += tap(a, y + far, x - far)

        edged = np.pad(GRID, 2, "edge")
        for how in self.sides():
            b, c = np.empty_like(GRID), np.empty_like(GRID)
            for_each(guarded, GRID.shape, read(GRID, halo=2), overwrite(b), overwrite(c), 2, **how)
            padded = np.pad(GRID, ((1, 0), (0, 3)))
            self.assert_same(b, padded[:-1, :-3] + padded[1:, 3:])
            self.assert_same(c, sum(edged[k : k + 301, 4 - k : 521 - k] for k in range(5)))

    def test_four_axes_and_arrays_with_more_axes_than_the_grid(self):
        def flat_field(t, z, y, x, a, flat):
            a[t, z, y, x] = a[t, z, y, x] / flat[y, x] + (t - z)

        def grey(y, x, rgb, out):
            out[y, x] = rgb[y, x, 0] + rgb[y, x, rgb.shape[2] - 1]

        stack, flat = random_array((5, 4, 37, 70), "f8"), GRID[:37, :70]
        rgb = random_array((90, 80, 3), "u1")
        t, z = np.indices(stack.shape)[:2]
        for how in self.sides():
            a, out = stack.copy(), np.zeros((90, 80), "u2")
            for_each(flat_field, a.shape, update(a), read_all(flat), **how)
            self.assert_same(a, stack / flat + (t - z))
            for_each(grey, out.shape, read(rgb), write(out), **how)
            self.assert_same(out, rgb[..., 0].astype("u2") + rgb[..., 2])

    def test_the_functions_of_math_and_numpy(self):
        def many(i, a, out):
            x = a[i]
            out[i, 0] = math.sin(x) + math.exp(x) * math.tanh(x) + math.atan2(x, 2)
            out[i, 1] = math.sqrt(abs(x)) + math.hypot(x, x) + math.erf(x) + np.log1p(x * x)
            out[i, 2] = math.floor(x) + round(x) + x % 0.75 + x // 0.3 + np.fmod(x, 0.4)
            out[i, 3] = math.gamma(abs(x) + 1) + abs(x) ** 1.5 + x**3 + math.pow(x, i % 3)
            out[i, 4] = math.ldexp(x, 3) + math.frexp(x)[1] + abs(complex(x, 1) * 2j)

        def waves(i, a, out):
            out[i] = math.sin(a[i]) - math.cos(a[i]) if i % 2 else math.exp(math.sin(a[i]))

        a = random_array(3000, "f8")
        want = np.empty((3000, 5))
        for i in range(3000):
            many(i, a, want)
        for how in self.sides():
            out = np.empty_like(want)
            for_each(many, 3000, read(a), overwrite(out), **how)
            np.testing.assert_allclose(out, want, 1e-12, 1e-12)
            # A large angle takes another path.
            for angles in a**25, np.float32(a**25):
                for_each(waves, 3000, read(angles), write(out[:, 0]), **how)
                right = np.sin(angles) - np.cos(angles), np.exp(np.sin(angles))
                np.testing.assert_allclose(
                    out[:, 0], np.where(np.arange(3000) % 2, *right), 0, 1e-6
                )

    def test_what_a_processor_might_do_its_own_way_is_as_in_numpy(self):
        def edge_cases(i, real, whole, by, out):
            out[i, 0] = np.int32(real[i])
            out[i, 1] = np.uint8(real[i])
            out[i, 2] = real[i]
            out[i, 3] = whole[i] << by[i]
            out[i, 4] = whole[i] >> by[i]
            out[i, 5] = whole[i] // by[i] + whole[i] % by[i]
            out[i, 6] = whole[i] + 2**62 > whole[i]

        real = np.array([np.nan, np.inf, -1e30, 3e9, -1.5, 300.7])
        whole, by = np.array([1, -5, 2**62, -(2**63), 7, 9]), np.array([64, 70, 1, 3, 0, -1])
        low32, low64 = -(2**31), -(2**63)
        with np.errstate(all="ignore"):
            want = [[low32] * 4 + [-1, 300], [0, 0, 0, 0, 255, 44], [low64] * 3 + [3e9, -1, 300]]
            want += [whole << by, whole >> by, whole // by + whole % by, whole + 2**62 > whole]
        for how in self.sides():
            out = np.zeros((6, 7), "i8")
            for_each(edge_cases, 6, read(real), read(whole), read(by), write(out), **how)
            self.assertEqual(out.T.tolist(), [list(each) for each in want])

    def test_constants_defaults_closures_and_helpers(self):
        offset = 10

        def scaled(value, by=GAINS.high):
            return value * by

        def body(i, out, last=0.25):
            out[i] = scaled(TAPS[i % 3]) + scaled(i, by=GAINS.low) + offset + Kind.ODD.value + last

        i = np.arange(5000)
        for how in self.sides():
            out = np.zeros(5000)
            for_each(body, 5000, write(out), **how)
            self.assert_same(out, TAPS[i % 3] * 2.0 + i * 0.5 + 13.25)

    def test_scalars_of_each_kind(self):
        def body(i, a, b, c, d, e, f, out):
            out[i] = complex(b + c, d - 2**63) + (e if a else 0) * f

        for how in self.sides():
            out = np.zeros(3, "c16")
            given = True, np.int8(-3), np.float32(0.5), 2**63 + 4096, 1 + 2j, np.array(3)
            for_each(body, 3, *given, write(out), **how)
            self.assertEqual(out.tolist(), [0.5 + 4102j] * 3)

    def test_true_is_one_whatever_its_byte(self):
        flags = np.tile(np.uint8([0, 255, 1, 2]), 1000).view("?")
        for how in self.sides():
            self.assertEqual(transform_reduce(element, 4000, read(flags), **how), 3000)

    def test_memory_maps_and_arrays_that_must_be_copied(self):
        a = random_array(9000, "i4")
        mapped = np.load(self.save(a), mmap_mode="r")
        for how in self.sides():
            for source in mapped, a.astype(">i4"), np.repeat(a, 2)[::2], self.kept(a):
                wide, swapped, kept = (
                    np.zeros((9000, 2), "i4"),
                    np.zeros(9000, ">i4"),
                    self.kept([a * 0, a * 0]),
                )
                on_disk = np.lib.format.open_memmap("out.npy", "w+", "i4", (9000,))
                for target in wide[:, 1], swapped, on_disk, kept[1]:
                    for_each(copy, 9000, read(source), write(target), **how)
                self.assert_same(
                    np.array([wide[:, 1], swapped, on_disk, kept[1]], "i4"), np.array([a] * 4)
                )
                self.assertFalse(wide[:, 0].any() or kept[0].any())

    def test_one_array_under_two_names(self):
        def twice(i, a, b):
            b[i] = a[i] + 1
            b[i] = a[i] * 2

        def sweep(y, x, a, b, colour):
            if (y + x) % 2 == colour:
                b[y, x] = a[y - 1, x] + a[y + 1, x]

        y, x = np.indices(GRID.shape)
        red = ((y + x) % 2 == 1) & (y > 0) & (y < 300)
        for how in self.sides():
            a, cells = np.arange(9000), self.kept(GRID)
            for_each(twice, 9000, read(a), write(a), **how)
            self.assert_same(a, np.arange(1, 9001) * 2)
            for_each(sweep, INNER, read(cells, halo=1, unwritten=True), write(cells), 1, **how)
            self.assert_same(
                np.array(cells), np.where(red, np.roll(GRID, 1, 0) + np.roll(GRID, -1, 0), GRID)
            )

    def test_reductions(self):
        signed = np.resize([2**63 - 1, -(2**62), 5], 70_001)
        unsigned = np.resize(np.uint64([2**64 - 1, 3]), 70_001)
        for how in self.sides():
            for a in signed, unsigned, np.float32(GRID[0] * 64).round():
                for op, right in ("sum", sum), ("min", min), ("max", max):
                    found = transform_reduce(element, len(a), read(a), op=op, **how)
                    self.assertEqual((found, type(found)), (right(a.tolist()), type(a.item(0))))
            for op in "sum", "min", "max":
                holed = np.float32([1] * 5000 + [np.nan] + [-1] * 5000)
                self.assertTrue(
                    math.isnan(transform_reduce(element, 10_001, read(holed), op=op, **how))
                )
            zeros = np.float32([0] * 5000 + [-0.0] + [0] * 5000)
            self.assertEqual(
                str(transform_reduce(element, 10_001, read(zeros), op="min", **how)), "-0.0"
            )
            self.assertEqual(
                transform_reduce(lambda y, x: y * x, (300, range(5, 9)), **how), 44850 * 26
            )
            self.assertEqual(transform_reduce(element, range(3, 3), read(signed), **how), 0)
            self.assertRaisesRegex(
                ValueError, "empty", transform_reduce, element, 0, read(signed), op="min", **how
            )

    def test_sums_into_totals(self):
        def count(i, a, counts, sums):
            counts[a[i] // 16, a[i] % 16] += 1
            sums.add(a[i] % 2, 0.5)
            sums[2] -= 1

        a = random_array(100_000, "u1")
        odd = int((a % 2).sum())
        for how in self.sides():
            counts, sums = np.ones((16, 16), "i4"), self.kept(np.zeros(3))
            for_each(count, len(a), read(a), sum_into(counts), sum_into(sums), **how)
            self.assertEqual(counts.ravel().tolist(), (np.bincount(a, minlength=256) + 1).tolist())
            self.assertEqual(list(sums), [(len(a) - odd) / 2, odd / 2, -len(a)])

    def test_kept_arrays_stay_and_a_write_to_some_rows_moves_only_those(self):
        a, b = self.kept(GRID), self.kept(GRID)
        crossed = []
        for turn in range(3):
            if turn == 2:
                a[7] = 1
                a[[20, -9], 3:] = 2
            for_each(step, INNER, read(a, halo=1), write(b), 0.3, policy="gpu")
            crossed.append((yoke.last_report().to_gpu, yoke.last_report().from_gpu))
        self.assertEqual(crossed[1:], [(0, 0), (3 * GRID[0].nbytes, 0)])
        self.assert_same(b[1:-1].copy(), stepped(np.array(a), 0.3)[1:-1])

    def test_stats_and_a_trace(self):
        stats, trace = yoke.Stats(), yoke.Trace()
        how = {"runtime": self.runtime, "alpha": 0.5, "observers": [stats, trace], "task_size": 10}
        self.assertEqual(transform_reduce(element, 100, read(np.ones(100, "i8")), **how), 100)
        self.assertEqual([dump["yoke.tasks::gpu"] for dump in stats.dumps()], [5])
        self.assertIn("element", json.dumps(json.loads(trace.json())))


def shifted(y, x, source, target, down, right):
    target[y, x] = source[y + down, x + right]


class Faults(OnEachSide):
    def refused(self, cause, body, grid, *given, kind=IndexError):
        for how in self.sides():
            with self.assertRaisesRegex(kind, cause):
                for_each(body, grid, *given, **how)
            self.assertEqual(transform_reduce(element, 9, read(np.ones(9, "i8")), **how), 9)

    def test_an_index_outside_what_was_declared_names_the_array(self):
        b, inner = np.zeros_like(GRID), (range(3, 298), range(517))
        for cause, a, down, right in [
            ("with -1 on axis 1, whose length is 517", read(GRID), 0, -1),
            ("with 517 on axis 1", read_all(GRID), 0, 1),
            ("on axis 0, but it is declared with a halo of 0", read(GRID), 1, 0),
            ("halo of 1", read(self.kept(GRID), halo=1), -2, 0),
            ("on axis 0", read(GRID, halo=2, periodic=True), 3, 0),
            ("with 301 on axis 0", read(GRID, halo=4), 4, 0),
            ("on axis 1", read(GRID), 0, 2**62),
            ("on axis 0", read(GRID, halo=2**70), -(2**63), 0),
        ]:
            self.refused(
                rf"shifted\(y=\d+, x=\d+\) .*'source'.*{cause}",
                shifted,
                inner,
                a,
                write(b),
                down,
                right,
            )

    def test_a_check_that_is_made_once_for_a_loop_finds_the_same(self):
        b, weights = np.zeros_like(GRID), np.ones((5, 5))
        self.refused(
            "'a' with (-1|301) on axis 0", step, GRID.shape, read(GRID, halo=1), write(b), 1.0
        )
        self.refused("'a' .* halo of 0", step, INNER, read(GRID), write(b), 1.0)
        for cause, cols, taps in (
            ("'a' with 517 on axis 1", 516, weights),
            ("'weights' with 4", 515, weights[:4]),
        ):
            grid = range(2, 299), range(2, cols)
            self.refused(cause, filter_5_by_5, grid, read(GRID, halo=2), read_all(taps), write(b))

    def test_a_write_outside_changes_nothing_beyond_its_array(self):
        def scatter(i, places, out, totals):
            totals[places[i]] += 1
            out[i + (i == 4000)] = 1

        memory, places = np.zeros(5002), np.zeros(5000, "u8")
        given = read(places), write(memory[1:-1]), sum_into(np.zeros(2))
        self.refused(r"scatter\(i=4000\) .*'out' with 4001", scatter, 5000, *given)
        places[:] = 2
        self.refused("'totals' with 2 on axis 0", scatter, 5000, *given)
        self.assertEqual((memory[0], memory[-1]), (0, 0))

    def test_a_loop_in_the_body_ends_at_its_first_bad_index(self):
        def search(i, a, out):
            while a[i] != 0:
                i += 1

        self.refused("'a' with 50", search, 50, read_all(np.ones(50)), write(np.ones(50)))

    def test_what_a_body_raises(self):
        class OwnError(ZeroDivisionError):
            pass

        def choosy(i, which):
            if i == 77 and which == 0:
                raise ValueError('no "77" \\ 100%')
            assert i != 5 or which != 1
            if which == 2:
                raise OwnError("mine")
            if TAPS[which - 3 + i // 100] == 99:
                raise KeyError

        self.refused(
            r'choosy\(i=77\) raised ValueError: no "77" \\ 100%', choosy, 100, 0, kind=ValueError
        )
        self.refused(r"i=5\)", choosy, 100, 1, kind=AssertionError)
        self.refused("mine", choosy, 100, 2, kind=ZeroDivisionError)
        self.refused("out of bounds", choosy, 100, 9)

    def test_unchecked_loops_give_the_same(self):
        for how in self.sides():
            b = np.zeros_like(GRID)
            for_each(shifted, INNER, read(GRID, halo=1), write(b), 1, 0, checked=False, **how)
            self.assert_same(b[1:-1], GRID[2:])


def change(y, x, a, b):
    return abs(a[y, x] - b[y, x])


class Chains(OnEachSide):
    def test_steps_and_residuals_are_those_of_one_loop_after_another(self):
        start = random_array((2000, 300), "f8")
        want, changes = start, []
        for turn in range(24):
            want, old = stepped(want, 0.01 * turn), want
            changes.append(abs(want - old).max())
        for room in None, start.nbytes // 2:
            runtime = self.make_runtime(gpu_memory=room)
            for policy in "cpu", "gpu", "auto":
                a, b = (yoke.array(start, runtime=runtime) for _ in "ab")
                pending = []
                with yoke.Chain(runtime=runtime, policy=policy) as chain:
                    for turn in range(24):
                        chain.for_each(
                            step, a.shape, read(a, halo=1, periodic=True), write(b), 0.01 * turn
                        )
                        pending.append(
                            chain.transform_reduce(change, a.shape, read(a), read(b), op="max")
                        )
                        a, b = b, a
                report = yoke.last_report()
                self.assertEqual([each.get() for each in pending], changes)
                self.assert_same(np.array(a), want)
                self.assertEqual(report.workload, "chain")
                self.assertLess(report.to_gpu, 6 * start.nbytes)

    def test_whatever_needs_a_result_runs_the_queue(self):
        def add(i, a, amount):
            a[i] += amount

        a, plain = self.kept(np.zeros(5000, "i8")), np.zeros(5000, "i8")
        chain = yoke.Chain(runtime=self.runtime, policy="gpu")
        for amount, look in enumerate(
            [lambda: a[9], lambda: yoke.max(a), lambda: a.reshape(50, 100)[3, 4]]
        ):
            chain.for_each(add, 5000, update(a), 1)
            self.assertEqual(look(), amount + 1)
        chain.for_each(add, 5000, update(a), 1)
        chain.for_each(copy, 5000, read(a), write(plain))
        self.assertEqual(set(plain), {4})
        chain.for_each(add, 5000, update(a), 1)
        del chain
        self.assertEqual(set(np.array(a)), {5})

    def test_a_fault_ends_the_chain_and_a_bad_declaration_does_not(self):
        for how in self.sides():
            a, b = self.kept(GRID), self.kept(GRID)
            with (
                self.assertRaisesRegex(IndexError, "of the chain.*'source'"),
                yoke.Chain(**how) as chain,
            ):
                with self.assertRaisesRegex(ValueError, "outside the array 'a'"):
                    chain.for_each(step, (999, 5), read(a, halo=1), write(b), 0.5)
                chain.for_each(step, INNER, read(a, halo=1), write(b), 0.5)
                chain.for_each(shifted, INNER, read(b), write(a), 0, 1)
                later = chain.transform_reduce(change, INNER, read(a), read(b), op="max")
            self.assertRaises(IndexError, later.get)
            self.assertRaises(IndexError, chain.finish)


if __name__ == "__main__":
    unittest.main()

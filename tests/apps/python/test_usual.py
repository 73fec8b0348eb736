"""The calls that the core takes by itself give what numpy and the package's general way do."""

import itertools
import unittest

import numpy as np
import yoke
from harness import Case


class UsualCalls(Case):
    dtypes = "u1", "i2", ">u2", "f2", "f4", ">f4", "f8", "i8"

    @staticmethod
    def place(a):
        return a

    @staticmethod
    def fetch(a):
        return a

    def samples(self, shape, dtype):
        return (np.random.default_rng(2).random(shape) * 100).astype(dtype)

    def both_ways(self, name, *arguments, **keywords):
        """The result, which the core must give itself. Only the general way knows `progress`."""
        usual = getattr(yoke._core, f"usual_{name}")(*arguments, **keywords)
        self.assertIsNotNone(usual)
        return usual, getattr(yoke, name)(*arguments, **keywords, progress=False)

    def test_histograms(self):
        for dtype, size, ends in itertools.product(self.dtypes, (50, 40_000), ((3, 77), None)):
            a = self.samples(size, dtype)
            if dtype == "i8" and ends is None:
                continue
            edges = np.histogram_bin_edges(a.astype(a.dtype.newbyteorder("=")), 37, ends)
            weights = [self.samples(size, "i4").astype("f4"), np.ones(size, "f4")]
            want = [np.histogram(a, edges, weights=each.astype(float))[0] for each in weights]
            placed = self.place(a)
            for got in self.both_ways("histogram", placed, 37, ends):
                self.assert_same(got[0], np.histogram(a, edges)[0])
                self.assert_same(got[1], edges)
            stacked = list(map(self.place, weights))
            for got in self.both_ways("histogram", placed, 37, ends, weights=stacked):
                self.assert_same(got[0], np.array(want, "f4"))
            for got in self.both_ways("histogram", placed, 37, ends, True):
                self.assert_same(got[0], np.histogram(a, edges, density=True)[0])

    def test_a_density_of_nothing_warns(self):
        with self.assertWarns(RuntimeWarning):
            self.assertTrue(
                np.isnan(yoke.histogram(self.place(np.ones(3)), 2, (5, 6), True)[0]).all()
            )

    def test_edges_that_float16_cannot_hold_are_refused(self):
        for a, *how in ([1], 5000, (1, 2)), ([-4e4, 4e4], 2), ([1000], 65536):
            with self.assertRaisesRegex(ValueError, "Too many bins"), np.errstate(all="ignore"):
                yoke.histogram(self.place(np.array(a, "f2")), *how)

    def test_points(self):
        for dtype, turn in itertools.product(self.dtypes, (1, -1)):
            a = self.samples((3000, 3)[::turn], dtype)
            a, placed = (each if turn == 1 else each.T for each in (a, self.place(a)))
            how = [4, 7, 5], [(0, 100), (10, 50), (0.5, 99)]
            for got in self.both_ways("histogramdd", placed, *how):
                self.assert_same(got[0], np.histogramdd(a.astype(float), *how)[0])

    def test_percentiles(self):
        for dtype, size in itertools.product(self.dtypes, (1, 10, 70_001)):
            a = self.samples(size, dtype)
            a = a if a.dtype.kind == "u" else (a - 50).astype(dtype)
            for q in [[0, 0.1, 50, 99.9, 100], (37,), *[62.5] * (dtype != "f2")]:
                usual, general = self.both_ways("percentile", self.place(a), q)
                self.assert_same(usual, general)
                np.testing.assert_allclose(usual, np.percentile(a.astype(float), q), 1e-6)

    def test_percentiles_of_short_groups(self):
        shapes = (5000, 1), (3000, 3), (70, 130), (3, 4096), (2, 8192), (2, 8193)
        for dtype, shape, axis in itertools.product(self.dtypes, shapes, (0, 1)):
            a = (self.samples(shape, float) - 50 * (np.dtype(dtype).kind != "u")).astype(dtype)
            if a.dtype.kind == "f":
                a[0, 0], a[-1, -1] = np.nan, -np.nan
            got = yoke.percentile(self.place(a), [0, 30, 100], axis, method="lower")
            want = np.percentile(a, [0, 30, 100], axis, method="lower")
            np.testing.assert_array_equal(got, want)

    def test_a_transpose_is_unpadded(self):
        a = self.samples((300, 47), "i2")
        for got in self.both_ways("unpad", self.place(a).T, ((1, 2), (30, 4))):
            self.assert_same(self.fetch(got), a.T[1:-2, 30:-4])

    def test_percentiles_between_samples_that_are_not_finite(self):
        for a, want in ([1, np.inf], np.inf), ([-np.inf] * 2, -np.inf), ([-1e308, 1e308], 0):
            for got in self.both_ways("percentile", self.place(np.array(a)), 50):
                self.assertEqual(got, want)

    def test_compaction_drops_both_zeros_and_no_other_bits(self):
        for dtype in self.dtypes:
            bits = np.zeros((8 * np.dtype(dtype).itemsize + 1, np.dtype(dtype).itemsize), "u1")
            for bit in range(len(bits) - 1):
                bits[bit, bit // 8] = 1 << bit % 8
            a = np.resize(bits.view(dtype), (300, 301)).astype(dtype)
            for cut in np.s_[:], np.s_[1:, ::2]:
                for got in self.both_ways("compact", self.place(a)[cut]):
                    self.assert_same(self.fetch(got), a[cut][a[cut] != 0].astype(dtype))

    def test_a_sum_of_halves_as_floats(self):
        a = self.samples((700, 301), "f2")
        for axis in None, 0, 1:
            for got in self.both_ways("sum", self.place(a), axis, dtype="f4"):
                self.assert_same(got, a.sum(axis, float).astype("f4"))

    def test_products_of_factors_with_steps(self):
        sizes = (3, 4, 2), (9000, 20, 7), (70, 300, 200)
        for dtype, (m, k, n) in itertools.product(("f2", "f4", "i4"), sizes):
            a, b = ((self.samples(shape, "i4") % 3).astype(dtype) for shape in [(m, 2 * k), (k, n)])
            want = (a[:, ::2].astype(float) @ b.astype(float)).astype(dtype)
            for how in self.ways_to_run():
                for got in self.both_ways("matmul", self.place(a)[:, ::2], self.place(b), **how):
                    self.assert_same(self.fetch(got), want)

    def ways_to_run(self):
        return {}, {"runtime": yoke.Runtime(threads=2, emulated_gpus=1), "policy": "dynamic"}


if __name__ == "__main__":
    unittest.main()

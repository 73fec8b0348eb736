"""Histograms of more than one array: `hist --with`, several `--weights`, and `--add-to`."""

import unittest
from pathlib import Path

import numpy as np
from harness import EMULATED, Case

GENERATOR = np.random.default_rng(1)
X, Y = GENERATOR.normal(size=(2, 40, 50))
Z = GENERATOR.integers(0, 5, X.shape, "u1")
W = GENERATOR.integers(-9, 99, X.shape) / 4


class Arrays(Case):
    setting: tuple[str, ...] = ("--verify",)

    def setUp(self):
        super().setUp()
        for name, array in {"x": X, "y": Y, "z": Z, "w": W}.items():
            self.save(array, f"{name}.npy")


class Joint(Arrays):
    pair = ("hist", "x.npy", "--with", "y.npy")

    def test_two_axes_agree_with_numpy(self):
        counts, *edges = np.histogram2d(X.ravel(), Y.ravel(), (3, 5))
        for more in (), EMULATED, (*EMULATED, "--memory", "device", "--policy", "gpu"):
            got = self.report(*self.pair, "--bins", "3,5", *more)["result"]
            self.assertEqual((got["counts"], got["shape"]), (counts.tolist(), [3, 5]))
            self.assertEqual([got["edges_0"], got["edges_1"]], [axis.tolist() for axis in edges])

    def test_three_axes_with_ranges_weights_and_a_mask(self):
        ranges = [(-1, 1), (0, 2), (-0.5, 4.5)]
        options = [word for ends in ranges for word in ("--range", *ends)]
        options += ["--with", "z.npy", "--bins", 4, "--weights", "w.npy", "--mask", "z.npy"]
        kept = Z != 0
        want = np.histogramdd([X[kept], Y[kept], Z[kept]], 4, ranges, weights=W[kept])[0]
        self.assert_same(self.written(*self.pair, *options), want)

    def test_groups_and_further_weights_come_first(self):
        common = (*self.pair, "--bins", 2, "--range", -1, 1)

        def numpy(rows, weights=None):
            return np.histogram2d(
                X[rows].ravel(), Y[rows].ravel(), 2, [(-1, 1)] * 2, False, weights
            )[0]

        want = np.array([numpy(row) for row in range(len(X))], "u8")
        self.assert_same(self.written(*common, "--per", "row"), want)
        want = np.array([numpy(..., weights.ravel()) for weights in (W, Z)])
        self.assert_same(self.written(*common, "--weights", "w.npy", "--weights", "z.npy"), want)

    def test_columns_and_a_row_with_a_gap(self):
        Path("in.csv").write_text("x,k\n0.5,1\n1.5,2\n1.5,2\n0.5,\n,1\n7,1\n", "utf-8")
        options = ("in.csv", "--with", "k", "--bins", "2,each", "--range", 0, 2, "--range", 1, 2)
        got = self.report("hist", *options)["result"]
        self.assertEqual((got["counts"], got["outside"]), ([[1, 0], [0, 2]], 1))
        self.assertRegex(
            self.text("hist", *options), r"axis 1.*\n0.5 .. 1.5  1 #+\n1.5 .. 2.5  2 #"
        )

    def test_the_plot_has_a_cell_for_each_bin_that_is_not_empty(self):
        edges = ("--edges", "-9,0,8,9", "--edges", "-9,0,9")
        self.assertEqual(self.written(*self.pair, *edges, "--plot", "map.svg").shape, (3, 2))
        chart = Path("map.svg").read_text("utf-8")
        self.assertEqual(chart.count("rgb("), 4)
        self.assertIn("y.npy", chart)

    def test_refusals(self):
        self.refused(
            "2 axes, so give one --bins for all, or 2, not 3", *self.pair, "--bins", "2,3,4"
        )
        self.refused("does not fit the input", *self.pair, "--with", self.save(np.zeros(7)))
        self.refused("--stream.*--with", *self.pair, "--stream")
        self.refused("--percentiles does not apply", *self.pair, "--percentiles", 50)
        self.refused("two axes", *self.pair, "--with", "z.npy", "--plot", "map.svg")
        self.refused("overwrite the file of --with", *self.pair, "--with", "z.npy", "-o", "y.npy")


class SeveralWeights(Arrays):
    def test_each_has_a_row_of_sums(self):
        both = ("hist", "x.npy", "--bins", 5, "--weights", "w.npy", "--weights", "z.npy")
        want = np.array([np.histogram(X, 5, weights=1.0 * weights)[0] for weights in (W, Z)])
        self.assert_same(self.written(*both), want)
        self.refused("--stream.*second --weights", *both, "--stream")
        self.refused("only one --weights", *both, "--per", "row")


class AddTo(Arrays):
    bins = ("--bins", 7, "--range", -1, 2)

    def test_a_running_total_is_that_of_all_the_files(self):
        for more in (), ("--per", "row", "--weights", "w.npy"):
            self.report("hist", "x.npy", *self.bins, *more, "-o", "total.csv")
            added = ("--add-to", "total.csv", "-o", "total.csv", "--stream")
            self.report("hist", "y.npy", *self.bins, *more, *added)
            self.report("hist", "x.npy", "y.npy", *self.bins, *more, "-o", "both.csv")
            self.assertEqual(Path("total.csv").read_bytes(), Path("both.csv").read_bytes())

    def test_edges_of_64_bits_are_compared_exactly(self):
        name = self.save(np.array([2**60], "i8"))
        self.report("hist", name, "--edges", f"0,{2**60 + 1}", "-o", "old.csv")
        added = ("hist", name, "--add-to", "old.csv", "--edges")
        self.assertEqual(self.report(*added, f"0,{2**60 + 1}")["result"]["counts"], [2])
        self.refused("edges differ", *added, f"0,{2**60 + 2}")

    def test_refusals(self):
        self.report("hist", "x.npy", *self.bins, "-o", "old.csv")
        added = ("hist", "y.npy", "--add-to", "old.csv")
        self.refused("edges differ: line 2", *added, "--bins", 7)
        self.refused("has 7 bins, and this histogram has 256", *added, "--range", -1, 2)
        self.refused("holds counts", *added, *self.bins, "--weights", "w.npy")
        self.refused("--percentiles", *added, *self.bins, "--percentiles", 50)
        self.refused("overwrite the file of --add-to", *added, "--stats", "old.csv")
        self.refused("no other format keeps the edges", *added, "--add-to", "x.npy")
        self.refused("No such file", *added, "--add-to", "none.csv")
        for count, cause in ("-1", "line 2 is not"), (2**64 - 1, "overflow"):
            Path("old.csv").write_text(f"lo,hi,count\n-9,9,{count}\n", "utf-8")
            self.refused(cause, *added, "--edges", "-9,9")


if __name__ == "__main__":
    unittest.main()

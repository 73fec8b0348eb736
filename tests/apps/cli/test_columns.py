"""Further columns of the input table: as weights, as a mask, and for a plugin."""

import unittest
from pathlib import Path

import numpy as np
from harness import EMULATED, THRESHOLD, Case

DOT = ("--plugin", THRESHOLD.with_name("libcolumns_plugin.so"), "dot")


def table(text, name="in.csv"):
    Path(name).write_text(text, "utf-8")
    return name


class Weights(Case):
    setting: tuple[str, ...] = ("--verify",)

    def counts(self, *args):
        return self.report("hist", "--bins", 2, "--range", 0, 2, *args)["result"]["counts"]

    def test_a_large_table_agrees_with_numpy_on_any_threads(self):
        generator = np.random.default_rng(1)
        x, w = generator.normal(size=60_000), generator.integers(0, 99, 60_000) / 4
        rows = (f'"a,\r\n{i}",{x[i]},{w[i]},{i % 3}\r\n' for i in range(len(x)))
        name = table("name,x,w,m\r\n" + "".join(rows))
        kept = np.arange(len(x)) % 3 != 0
        want = np.histogram(x[kept], 2, (0, 2), weights=w[kept])[0].tolist()
        for more in ("--threads", 1), ("--threads", 5), EMULATED:
            got = self.counts(name, "--columns", "x", "--weights", "w", "--mask", 4, *more)
            self.assertEqual(got, want)

    def test_a_weight_covers_its_row_and_is_no_sample(self):
        name = table("a,w,b\n0,0.5,1\n1,0.25,1\n")
        self.assertEqual(self.counts(name, "--weights", "w", "--dtype", "u8"), [0.5, 1])
        got = self.counts(name, "--weights", "w", "--per", "column")
        self.assertEqual(got, [[0.5, 0.25], [0, 0.75]])
        self.assertEqual(self.counts(name, "--weights", "w", "--columns", "w"), [0.75, 0])

    def test_a_missing_sample_or_weight_leaves_the_row_out_in_any_file(self):
        names = table("x,w\n0,2\nNA,100\n"), table("w,x\n0.5,1\n,1\n", "more.csv")
        self.assertEqual(self.counts(*names, "--weights", "w"), [2, 0.5])

    def test_a_file_of_that_name_comes_first(self):
        table("5\n7\n", "w")
        name = table("x,w\n0,2\n1,3\n")
        self.assertEqual(self.counts(name, "--columns", "x", "--weights", "w"), [5, 7])


class StreamedWeights(Weights):
    setting = ("--verify", "--stream")


class Faults(Case):
    def test_each_names_its_cause(self):
        name = table("x,w\n0,2\n1,3\n")
        self.refused("no such file.*not a column of in.csv", "hist", name, "--weights", "v")
        self.refused("cannot open it", "hist", self.save(np.zeros(2)), "--weights", "w")
        wide = table("x,y,w\n0,1,2\n", "wide.csv")
        self.refused("tables of one width", "hist", name, wide, "--weights", "w")
        bad = table("x,w\n0,2\n1,heavy\n")
        self.refused('row 3, column 2: "heavy"', "hist", bad, "--columns", "x", "--weights", "w")


class Plugin(Case):
    def test_a_column_is_a_further_input(self):
        name = table("name,y,x\na,2,0.5\nb,3,4\n")
        flags = "--columns", "x", "--dtype", "f64"
        self.assertEqual(self.report(*DOT, name, *flags, "--with", "y")["result"]["dot"], 13)
        self.refused("--with z: in.csv has no such column", *DOT, name, *flags, "--with", "z")
        self.refused("1 of its samples are missing", *DOT, table("x,y\n1.5,\n2,3.5\n"), "--with", 2)

    def test_seeded_columns_are_independent(self):
        mean = self.report(*DOT, "--size", 100_000)["result"]["dot"] / 100_000
        self.assertAlmostEqual(mean, 0.25, delta=0.01)


if __name__ == "__main__":
    unittest.main()

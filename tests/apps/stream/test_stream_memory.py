"""A stream's memory does not grow with its files."""

import unittest
from pathlib import Path

import numpy as np
import test_memory
from harness import EMULATED, Case
from samples import write_stack, zeros_file
from test_memory import MIB


class StreamMemory(Case):
    peak_bytes = test_memory.Memory.peak_bytes

    def test_a_raw_file(self):
        raw = zeros_file("in.raw", 1024 * MIB)
        self.assertLess(self.peak_bytes("hist", *raw, *EMULATED), 128 * MIB)

    def test_a_stack(self):
        stack = write_stack("in.tif", [np.ones((2048, 2048), "u2")] * 8)
        self.assertLess(self.peak_bytes("reduce", *[stack] * 16, "--op", "max"), 512 * MIB)

    def test_tables_whose_values_are_too_many_to_keep(self):
        Path("in.csv").write_text("1,2,3,4\n" * 500_000, "utf-8")
        self.assertLess(self.peak_bytes("reduce", *["in.csv"] * 40, "--op", "max"), 512 * MIB)


if __name__ == "__main__":
    unittest.main()

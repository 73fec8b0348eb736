"""How much memory the program takes."""

import os
import resource
import subprocess
import unittest

import numpy as np
from harness import Case, command_line

MIB = 2**20


class Memory(Case):
    def peak_bytes(self, *args):
        with subprocess.Popen(
            command_line(args), stdout=subprocess.DEVNULL, env=self.environment()
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss * 1024

    def test_pad_needs_little_beyond_the_padded_matrix(self):
        rows = 16384
        matrix = rows * 1024 * 8
        np.lib.format.open_memmap("in.npy", "w+", "f8", (rows, 1000))
        for data in [("--rows", rows, "--cols", 1000), ("in.npy",)]:
            peak = self.peak_bytes("pad", *data, "--pad", 24, "-o", "/dev/null")
            self.assertTrue(matrix < peak < matrix + 64 * MIB, peak)

    def test_chai_pad_sizes_50000_by_49999_in_64_bits(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (8192 * MIB, 8192 * MIB))

        flags = "-m", 50000, "-n", 49999, "-a", 1, "-g", 0
        self.refused(r"50000x50000 f64.*19073 MiB", "chai", "pad", *flags, preexec_fn=limit)


if __name__ == "__main__":
    unittest.main()

"""`yoke chai`: Chai's flags, bins and output, and none of its faults."""

import json
import unittest
from pathlib import Path

import numpy as np
from harness import Case, random_array, read_dumps

OUTPUT = (
    r"\A(Device: emulated\n)?"
    + "".join(
        rf"{phase} Time \(ms\): \d+\.\d{{6}}\n"
        for phase in ["Allocation", "Initialization", "Kernel", "Deallocation"]
    )
    + r"Test Passed\n\Z"
)
CPU = ("-a", 1, "-g", 0)
EMULATED = ("-d", "emulated", "-g", 2)


def chai_counts(pixels, bins):
    indices = (np.minimum(pixels, 4095).astype("i8") * bins) >> 12
    return np.bincount(indices, minlength=bins).astype("u8")


class ChaiCase(Case):
    def chai(self, *args):
        run = self.yoke("chai", args[0], "-w", 1, "-r", 2, *args[1:], "-o", "out.npy")
        self.assertRegex(run.stdout.decode(), OUTPUT)
        self.assertEqual(b"emulated" in run.stdout, "emulated" in args)
        return np.load("out.npy")

    def image(self, pixels, name="in.iml"):
        pixels.astype(">u2").tofile(name)
        return name


class Compatibility(ChaiCase):
    def test_the_defaults_run_anywhere_and_say_what_stood_in(self):
        for benchmark in ["pad", "hsti", "hsto"]:
            run = self.yoke("chai", benchmark, "-r", 1, "-w", 0)
            self.assertRegex(run.stdout.decode(), OUTPUT)
            self.assertIn(b"the CPU takes every task", run.stderr)
            self.assertEqual(b"seeded" in run.stderr, benchmark != "pad")

    def test_pad_under_every_kind_of_share(self):
        first = self.chai("pad", *CPU)
        self.assertEqual(first.shape, (1000, 1000))
        self.assertTrue(first[:, :999].all())
        self.assertFalse(first[:, 999].any())
        for share in [(), ("-a", -1), ("-a", 2, "-t", 0), ("-a", 0, "-t", 0), ("-i", 100)]:
            self.assert_same(self.chai("pad", *EMULATED, *share), first)

    def test_the_bin_rule_is_exact_for_every_pixel(self):
        pixels = np.append(np.arange(4096), [4096, 65535])
        name = self.image(pixels)
        for bins in [1, 3, 100, 256, 364, 4095, 4097, 65521, 1000003]:
            self.assert_same(
                self.chai("hsti", "-f", name, "-b", bins, *CPU), chai_counts(pixels, bins)
            )
        self.assertNotEqual(
            np.histogram(pixels[:4096], 364, (0, 4096))[0].tolist(),
            chai_counts(pixels[:4096], 364).tolist(),
        )

    def test_the_usual_image_is_read_where_it_exists(self):
        pixels = random_array(1536 * 1024, "u2") >> 3
        Path("input").mkdir()
        self.image(pixels, "input/image_VanHateren.iml")
        self.assert_same(self.chai("hsti", *EMULATED), chai_counts(pixels, 256))

    def test_a_chosen_gpu_share_needs_a_gpu(self):
        self.refused("needs a GPU", "chai", "pad", "-a", 0.5)

    def test_hsto_rounds_its_share_as_chai_does(self):
        for bins, share, cpu_bins in [(100, 0.29, 29), (100, 0.53, 52), (256, 0.25, 64)]:
            self.assertEqual(int(np.float32(bins) * np.float32(share)), cpu_bins)
            self.chai("hsto", "-n", 5000, "-b", bins, "-a", share, *EMULATED, "--stats", "s.txt")
            self.assertEqual(read_dumps("s.txt")[0]["yoke.tasks::cpu"], cpu_bins)

    def test_the_repetitions_are_recorded_and_the_warm_ups_are_not(self):
        points = ("--dump-at", "after-launch,after-both")
        image = "-f", self.image(np.arange(4096))
        for job in [("pad", "-m", 100), ("hsti", *image), ("hsto", *image)]:
            self.chai(*job, *EMULATED, "--stats", "s.txt", *points, "--trace", "t.json")
            self.assertEqual([d["yoke.roi.sync_point"] for d in read_dumps("s.txt")], [0, 3, 0, 3])
            events = json.loads(Path("t.json").read_text())["traceEvents"]
            self.assertEqual(sum(event.get("cat") == "run" for event in events), 2)

    def test_recording_options_are_checked(self):
        image = self.image(np.zeros(9))
        self.refused("gem5", "chai", "pad", *CPU, "--m5ops")
        self.refused("--dump-at needs", "chai", "pad", "--dump-at", "after-launch")
        self.refused("overwrite the input", "chai", "hsti", "-f", image, "--stats", image)

    def test_hsto_has_no_dynamic_worklist(self):
        self.refused("dynamic", "chai", "hsto", "-a", 2)

    def test_help(self):
        self.assertIn("Bins", self.text("chai", "hsto", "-h"))


class Faults(ChaiCase):
    """parts_test.cpp has the check that accepts NaN, and test_memory.py the int overflow."""

    def test_n_1000_reads_1000_pixels(self):
        pixels = random_array(5000, "u2") >> 4
        for benchmark in ["hsti", "hsto"]:
            counts = self.chai(benchmark, "-f", self.image(pixels), "-n", 1000, *EMULATED)
            self.assert_same(counts, chai_counts(pixels[:1000], 256))

    def test_n_larger_than_the_file_is_refused(self):
        name = self.image(np.zeros(999))
        self.refused("only 999", "chai", "hsti", "-f", name, "-n", 1000, *CPU)
        self.refused("absent.iml", "chai", "hsti", "-f", "absent.iml", *CPU)
        self.refused("no pixels", "chai", "hsti", "-f", self.image(np.zeros(0)), *CPU)

    def test_four_million_bins(self):
        pixels = np.arange(4096)
        for benchmark in ["hsti", "hsto"]:
            counts = self.chai(benchmark, "-f", self.image(pixels), "-b", 4000000, *CPU)
            self.assert_same(counts, chai_counts(pixels, 4000000))

    def test_every_bin_has_an_owner_with_three_threads(self):
        pixels = np.arange(4096)
        for share in [EMULATED, CPU]:
            counts = self.chai("hsto", "-f", self.image(pixels), "-t", 3, *share)
            self.assert_same(counts, chai_counts(pixels, 256))

    def test_sizes_that_overflow_are_refused(self):
        self.refused("overflow", "chai", "pad", "-m", 2**32, "-n", 2**32, *CPU)
        self.refused("-e", "chai", "pad", "-e", 2**64 - 1, *CPU)

    def test_an_unknown_flag_or_a_bad_value_is_refused(self):
        self.refused("-z", "chai", "pad", "-z")
        self.refused("-b", "chai", "pad", "-b", 4)
        self.refused("-r", "chai", "pad", "-r", 0)
        self.refused("-r", "chai", "pad", "-d", "emulated", "-r", 0)
        self.refused("-i", "chai", "pad", "-i", 1025)
        self.refused("-b", "chai", "hsti", "-b", 0)
        self.refused("bfs, bs.*not 'dfs'", "chai", "dfs")

    def test_a_share_that_nobody_would_take_is_refused_instead_of_awaited(self):
        self.refused("-t 0", "chai", "pad", "-t", 0, *EMULATED)
        self.refused("-g 0", "chai", "pad", "-g", 0)
        self.refused("nothing runs", "chai", "pad", "-a", 2, "-t", 0, "-g", 0)

    def test_ctrl_c_is_a_way_out(self):
        self.assertIn("interrupted", self.interrupt("chai", "pad", "-r", 1000000))


if __name__ == "__main__":
    unittest.main()

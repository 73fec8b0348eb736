"""The command line on a real GPU."""

import numpy as np
import test_chai
import test_commands
import test_imaging
from harness import LINES, THRESHOLD, Case, main_on_gpu, random_array


class GpuResults(test_commands.Results):
    with_gpu = True
    setting = ("--policy", "gpu")
    # Each call starts CUDA, and the conformance suite has every type.
    dtypes = ("u1", "f8")

    def report(self, *args, status=0):
        report = super().report(*args, status=status)
        self.assertEqual(report["tasks"]["gpu"], report["tasks"]["total"])
        return report


class GpuSelections(test_imaging.Selections):
    with_gpu = True
    setting = ("--policy", "gpu", "--memory", "device", "--verify")


class GpuStreamedSelections(test_imaging.StreamedSelections):
    with_gpu = True
    setting = ("--policy", "dynamic", "--stream", "--verify")


class GpuProgram(Case):
    with_gpu = True

    def assert_both_sides_ran(self, report):
        self.assertNotIn(report["device"], ["none", "emulated"])
        self.assertGreater(min(report["tasks"].values()), 0, report["tasks"])

    def test_the_example_plugin_with_both_sides(self):
        samples = random_array(3000001, "f4")
        command = "--plugin", THRESHOLD, "threshold", self.save(samples), "--policy", "dynamic"
        for flags in [(), ("--task-size", 1001), ("--memory", "pageable")]:
            report = self.report(*command, *flags, "-o", "mask.npy")
            self.assert_both_sides_ran(report)
            self.assertEqual(report["result"]["above"], np.sum(samples > 0.5))
            self.assert_same(np.load("mask.npy"), (samples > 0.5).astype("u1"))

    def test_a_piecewise_plugin_streams_to_both_sides(self):
        text = random_array(30_000_001, "u1")
        command = "--plugin", LINES, "lines", self.save(text), "--stream", "--policy", "dynamic"
        report = self.report(*command)
        self.assert_both_sides_ran(report)
        self.assertEqual(report["result"]["lines"], np.sum(text == ord("\n")))

    def test_hist_and_pad_with_both_sides(self):
        for command in [("hist",), ("pad", "--pad", 24)]:
            self.assert_both_sides_ran(self.report(*command, "--policy", "dynamic", "--verify"))

    def test_check_passes_for_the_plugin_and_the_built_in_commands(self):
        names = ["threshold", "hist", "pad", "unpad", "compact", "reduce", "vote", "matmul"]
        for name in names:
            with self.subTest(name):
                flags = "--plugin", THRESHOLD, "--device", 0, "--cpu-backend", "tbb"
                (check,) = self.report("check", name, *flags)["checks"]
                self.assertGreater(check["passed"], 20)


class GpuChai(test_chai.ChaiCase):
    with_gpu = True

    def test_every_benchmark_with_a_gpu_share(self):
        pixels = random_array(300000, "u2") >> 3
        for share in [("-a", 0.2), ("-a", 0, "-t", 0, "-i", 100)]:
            self.assertEqual(self.chai("pad", *share).shape, (1000, 1000))
            for benchmark in ["hsti", "hsto"]:
                counts = self.chai(benchmark, "-f", self.image(pixels), "-b", 364, *share)
                self.assert_same(counts, test_chai.chai_counts(pixels, 364))


if __name__ == "__main__":
    main_on_gpu()

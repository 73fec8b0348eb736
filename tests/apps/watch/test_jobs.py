"""`yoke watch` on jobs of yoke's own runtime, with the emulated GPU."""

import os
import platform
import unittest

from harness import YOKE, Case, read_dumps
from watching import built, verdicts, verdicts_in, watch

PROGRAM = built("watched_job")
VERDICTS = verdicts_in("watched_job.cpp")


class Jobs(Case):
    def test_each_dump_is_judged_by_both_sides(self):
        report = watch(PROGRAM, options=["--stats", "stats.txt"])
        self.assertEqual((report["exit"], report["gpu_seen"]), (0, True))
        self.assertEqual(verdicts(report), VERDICTS)
        missed = {site["verdict"]: site.get("missed") for site in report["sites"]}
        self.assertEqual(missed["in flight"]["work"], "the GPU's side of hist")
        self.assertEqual(missed["unordered"]["work"], "the CPU's side of hist")
        self.assertIn("Run::finish()", missed["unordered"]["fix"])
        names = ("roi.complete", "roi.in_flight::gpu", "roi.synced", "kernels.count")
        self.assertEqual(
            [[dump["yoke." + name] for name in names] for dump in read_dumps("stats.txt")],
            [[0, 1, 0, 0], [0, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 0], [1, 0, 1, 0]],
        )

    def test_runs_of_parts_and_nested_and_failed_runs_raise_no_false_alarm(self):
        report = watch(built("watched_parts"), options=["--stats", "stats.txt"])
        said = report["run"].stderr.decode()
        self.assertEqual((report["exit"], report["blind"]), (0, []), said)
        self.assertEqual(verdicts(report), verdicts_in("watched_parts.cpp"), said)
        missed = [site["missed"] for site in report["sites"] if "missed" in site]
        self.assertCountEqual(
            {each["work"].rpartition(" of ")[2] for each in missed}, ["pipeline", "each"]
        )
        for each in missed:
            self.assertRegex(each["location"], r"^watched_parts\.cpp:")
        dumps = read_dumps("stats.txt")
        # The first is in the open chain, and the fifth in a stage of the pipeline.
        self.assertEqual([dump["yoke.roi.complete"] for dump in dumps[:5]], [0, 1, 1, 0, 0])

    @unittest.skipUnless(platform.machine() == "x86_64", "only x86-64's m5ops are trapped")
    def test_the_commands_own_dumps_are_judged(self):
        command = [YOKE, "hist", "--size", 1 << 20, "--m5ops", "--stats", os.devnull, "--reps", 3]
        command += ["--warmup", 1]
        for device in (["emulated", "--alpha", 0.5], ["none"]):
            for point, status in (("after-launch", 1), ("after-both", 0)):
                words = [*command, "--device", *device, "--dump-at", point]
                report = watch(*words, options=["--strict"])
                self.assertEqual((report["exit"], report["run"].returncode), (0, status), words)


if __name__ == "__main__":
    unittest.main()

"""Loading and checking plugins, and the failures that only a faulty one can bring about."""

import json
import shutil
import unittest
from pathlib import Path

import numpy as np
from harness import EMULATED, FAULTY, LINES, STALE, THRESHOLD, Case, random_array, read_dumps

EXAMPLE = ("--plugin", THRESHOLD, "threshold")


class Example(Case):
    def test_both_sides_take_tasks_and_every_common_option_applies(self):
        samples = random_array((700, 1001), "f4")
        flags = "--level", -0.25, "--reps", 2, "--verify", "--stats", "stats.txt", "-o", "mask.npy"
        report = self.report(*EXAMPLE, self.save(samples), *EMULATED, *flags)
        self.assertEqual((report["workload"], report["device"]), ("threshold", "emulated"))
        self.assertGreater(min(report["tasks"].values()), 0)
        self.assertEqual(report["result"]["above"], np.sum(samples > -0.25))
        self.assert_same(np.load("mask.npy"), (samples > -0.25).astype("u1"))
        self.assertEqual(len(read_dumps("stats.txt")), 2)

    def test_its_options_and_inputs_are_its_own(self):
        self.assertIn("threshold", self.text("--plugin", THRESHOLD, "--help"))
        self.assertIn("--level", self.text(*EXAMPLE, "--help"))
        self.refused("--level", *EXAMPLE, "--level", "high")
        self.refused("f32", *EXAMPLE, "--dtype", "u8")
        self.refused("unknown option --level", "--plugin", THRESHOLD, "hist", "--level", 1)

    def test_check_passes_and_says_that_no_kernel_ran(self):
        report = self.report("check", "--plugin", THRESHOLD)
        self.assertEqual([check["device"] for check in report["checks"]], ["none", "emulated"])
        for check in report["checks"]:
            self.assertGreater(check["passed"], 50)
        self.assertIn("no kernel was run", report["notes"][0])

    def test_a_study_takes_it(self):
        flags = "--device", "emulated", "--size", 1000000, "--level", 0.1
        report = self.report("--plugin", THRESHOLD, "study", "sync", "threshold", *flags)
        self.assertEqual(report["workload"], "threshold")
        self.assertTrue(report["placements"])


class Loading(Case):
    def test_a_bare_name_is_a_file_in_this_folder(self):
        shutil.copy(FAULTY, "mine.so")
        self.assertTrue(self.report("--plugin", "mine.so", "sound", "--verify")["verified"])

    def test_another_version_is_refused_with_both_named(self):
        version = self.report("info")["version"]
        self.refused(f"version 0.0.1.*version {version}", "--plugin", STALE, "anything")

    def test_what_is_no_plugin_is_refused(self):
        Path("text.so").write_text("not a library\n" * 99)
        self.refused("text.so cannot be loaded", "--plugin", "text.so", "hist")
        self.refused("absent.so cannot be loaded", "check", "--plugin", "absent.so")
        self.refused("YOKE_PLUGIN", "--plugin", THRESHOLD.with_name("libyoke_runtime.so"), "hist")
        self.refused("--plugin", "check")

    def test_its_names_stay_text(self):
        flags = "--stats", "stats.txt", "--trace", "trace.json"
        report = self.report("--plugin", FAULTY, "sound", *flags)
        self.assertEqual(report["result"], {'a "name" \ufffd': "a\nline"})
        self.assertEqual(read_dumps("stats.txt")[0]["yoke.tasks::total"], 64)
        self.assertTrue(json.loads(Path("trace.json").read_text(encoding="utf-8")))


class Declarations(Case):
    def test_an_array_with_no_shape_has_one_axis(self):
        self.assert_same(self.written("--plugin", FAULTY, "sound"), np.ones(64, "u1"))

    def test_a_missing_or_misshapen_array_writes_nothing(self):
        outputs = "-o", "out.npy", "--stats", "stats.txt"
        self.refused("no array", "--plugin", FAULTY, "no-array", *outputs)
        self.fails("64 elements.*2x3", "--plugin", FAULTY, "wrong-shape", *outputs)

    def test_an_option_of_two_values_and_its_fallback(self):
        echo = "--plugin", FAULTY, "sound", "--echo"
        self.assertEqual(json.dumps(self.report(*echo)["result"]), '{"echo": true, "height": 5}')
        self.assertEqual(self.report(*echo, "--window", 7, 9)["result"]["height"], 9)

    def test_its_own_option_wins_over_a_common_one(self):
        own = ("takes-names", "--policy", "honesty", "--stats", "-o", "--seed")
        report = self.report(*own, "--plugin", FAULTY)
        self.assertEqual((report["policy"], report["result"]), ("auto", {"policy": "honesty"}))
        self.assertEqual(list(Path().iterdir()), [])
        self.text("--plugin", FAULTY, *own, "--output", "marks.npy")
        self.assertEqual(np.load("marks.npy").size, 64)
        self.text("--plugin", FAULTY, "check", *own, "--device", "none")
        study = self.report("--plugin", FAULTY, "study", "alpha", *own, "--steps", "--reps", 1)
        self.assertEqual(len(study["static"]), 11)

    def test_the_other_commands_keep_that_common_option(self):
        report = self.report(
            "--plugin", FAULTY, "--policy=cpu", "--seed", 3, "-vo", "m.npy", "sound"
        )
        self.assertEqual(report["policy"], "cpu")


class Piecewise(Case):
    def test_it_joins_files_and_streams_them(self):
        Path("a.txt").write_text("one\ntwo\n" * 100_000)
        Path("b.txt").write_text("\nno end")
        job = "--plugin", LINES, "lines", "a.txt", "b.txt", "--format", "raw", "--dtype", "u8"
        for flags, memory in [((), "pageable"), (("--stream", *EMULATED), "streamed")]:
            report = self.report(*job, *flags, "--verify", "--reps", 2)
            self.assertEqual((report["result"], report["memory"]), ({"lines": 200_001}, memory))

    def test_it_passes_the_checks(self):
        checks = self.report("check", "--plugin", LINES, "--cpu-backend", "threads")["checks"]
        self.assertGreater(checks[1]["passed"], 50)


class Check(Case):
    def failures(self, name):
        report = self.report("check", "--plugin", FAULTY, name, status=1)
        return [failure for check in report["checks"] for failure in check["failures"]]

    def test_it_finds_a_wrong_result_and_an_exception(self):
        self.assertIn("element 7 is 0", self.failures("skips")[0])
        self.assertIn("unlucky", self.failures("throws")[0])

    def test_it_finds_a_task_that_is_wrongly_called_repeatable(self):
        failures = self.failures("not-repeatable")
        self.assertTrue(all("made to fail" in failure for failure in failures), failures)

    def test_options_narrow_it(self):
        flags = "--policy", "cpu", "--launch", "auto", "--device", "none", "--memory", "pageable"
        report = self.report("check", "--plugin", FAULTY, "sound", *flags, "--reps", 3)
        self.assertEqual([check["passed"] for check in report["checks"]], [2 * 3])

    def test_checking_nothing_is_no_pass(self):
        self.refused("could not run", "check", "--plugin", THRESHOLD, "--dtype", "u8")
        self.refused("could not run", "check", "hist", "--policy", "gpu", "--device", "none")

    def test_built_in_commands_pass(self):
        for name in ["hist", "pad", "unpad", "compact", "reduce", "vote", "matmul"]:
            report = self.report("check", name, "--size", 99, "--cpu-backend", "threads")
            self.assertGreater(report["checks"][1]["passed"], 10)


class Failures(Case):
    def test_a_failed_run_or_verify_is_exit_1_and_writes_nothing(self):
        outputs = "-o", "out.npy", "--stats", "stats.txt", "--json"
        self.fails("element 7", "--plugin", FAULTY, "skips", "--verify", *outputs)
        self.fails("unlucky", "--plugin", FAULTY, "throws", *outputs)

    def test_timeout(self):
        run = self.yoke("--plugin", FAULTY, "slow", "--tasks", 10**6, "--timeout", 0.05, status=1)
        self.assertRegex(run.stderr.decode(), "timeout|timed out")

    def test_ctrl_c_ends_a_run_and_work_that_cannot_be_cancelled(self):
        Path("out.npy").write_text("old")
        for name in ["slow", "stuck"]:
            message = self.interrupt("--plugin", FAULTY, name, "--tasks", 10**6, "-o", "out.npy")
            self.assertRegex(message, r"\Ayoke: interrupted.*\n\Z")
            self.assertEqual([path.read_text() for path in Path().iterdir()], ["old"])

    def test_a_dump_after_the_launch_is_marked_incomplete(self):
        flags = "--tasks", 400, "--stats", "stats.txt", "--dump-at", "after-launch,after-both"
        run = self.yoke("--plugin", FAULTY, "slow", *flags, "--verify")
        self.assertEqual([dump["yoke.roi.complete"] for dump in read_dumps("stats.txt")], [0, 1])
        self.assertIn(b"warning", run.stderr)


if __name__ == "__main__":
    unittest.main()

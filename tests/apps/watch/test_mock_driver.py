"""The probe's CUDA side on a mock CUPTI. It runs nothing on a GPU."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from harness import YOKE, Case, read_dumps
from watching import built, verdicts, verdicts_in, watch

PROGRAM = built("watched_mock")
VERDICTS = verdicts_in("watched_mock.cpp")
FLAGGED = [at for at, verdict in VERDICTS.items() if verdict != "clean"]


class MockDriver(Case):
    def test_each_mark_gets_its_verdict(self):
        report = watch(PROGRAM)
        self.assertEqual(verdicts(report), VERDICTS)
        self.assertEqual((report["run"].returncode, report["gpu_seen"]), (0, True))
        self.assertRegex(
            report["run"].stderr.decode(),
            r"misplaced marks: 4 of 12\n"
            r"  in flight +m5_dump_stats at watched_mock.cpp:\d+.*: "
            r"1 call, 1 in flight, 1 unordered\n"
            r" +missed: the kernel scale, launched at watched_mock.cpp:\d+, "
            r"with .* of its 60.0 s left\n"
            r" +fix: +first call cudaStreamSynchronize on its stream\n",
        )

    def test_syncs_are_listed_with_those_that_were_needless(self):
        syncs = watch(PROGRAM)["syncs"]
        device = [sync for sync in syncs if sync["kind"] == "cudaDeviceSynchronize"]
        self.assertEqual(
            [sum(sync[key] for sync in device) for key in ("calls", "needless")], [10, 3]
        )

    def test_strict_fails_unless_every_fault_is_ignored(self):
        def status(sites):
            options = ["--strict", *(word for site in sites for word in ("--ignore", site))]
            return watch(PROGRAM, options=options)["run"].returncode

        self.assertEqual([status([]), status(FLAGGED[1:]), status(FLAGGED)], [1, 1, 0])

    def test_a_busy_cupti_gives_no_verdict_and_no_gpu_figures(self):
        report = watch(PROGRAM, "busy", options=["--strict", "--stats", "stats.txt"])
        self.assertEqual(set(verdicts(report).values()), {"unknown"})
        self.assertEqual(report["run"].returncode, 1)
        self.assertIn(b"CUPTI is in use by another tool", report["run"].stderr)
        self.assertEqual(str(read_dumps("stats.txt")[0]["yoke.kernels.count"]), "nan")

    def test_a_cupti_that_is_taken_over_leaves_nothing_clean(self):
        expected = {at: verdict.replace("clean", "unknown") for at, verdict in VERDICTS.items()}
        self.assertEqual(verdicts(watch(PROGRAM, "taken")), expected)

    def test_a_script_that_replaces_the_preload_gets_no_verdict(self):
        report = watch("env", "LD_PRELOAD=", PROGRAM, options=["--strict"])
        self.assertEqual(report["run"].returncode, 1)
        self.assertIn("replaced LD_PRELOAD", report["blind"][0])

    def test_a_cupti_that_cannot_be_loaded_is_named(self):
        name = re.search(rb"libcupti\.so\.\d+", PROGRAM.read_bytes())[0].decode()
        Path(name).touch()
        probe = "ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH'])"
        script = f"import ctypes, os; {probe}.InitializeInjection()"
        report = watch(sys.executable, "-c", script, env={**os.environ, "LD_LIBRARY_PATH": "."})
        self.assertRegex(report["blind"][0], f"CUPTI cannot be loaded.*{name}")

    def test_memory_does_not_grow_with_the_launches(self):
        def peak(launches):
            command = [YOKE, "watch", "--stats", "stats.txt", "--", PROGRAM, "many", str(launches)]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss * 1024

        self.assertLess(peak(1_200_000) - peak(200_000), 4 * 1_000_000)


if __name__ == "__main__":
    unittest.main()

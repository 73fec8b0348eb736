"""Where the findings place a mark, and what they say of it."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from harness import YOKE, Case
from watching import built, line_of, pythons, verdicts, watch

PROGRAM = built("watched_sites")


def line(comment):
    return line_of("watched_sites.cpp", "// " + comment)


class Sites(Case):
    def test_each_caller_of_a_helper_is_a_site(self):
        report = watch(PROGRAM, "helper", options=["--trace", "trace.json"])
        names = "the start", "a minute early", "a right lap", "an hour early"
        wanted = {line(name): "in flight" if "early" in name else "clean" for name in names}
        self.assertEqual(verdicts(report), wanted)
        through = report["at"][line("an hour early")]["through"]
        self.assertEqual(through, [line("the helper"), line("the outer helper")])
        said = f"at {line('a minute early')}, through {line('the helper')}"
        self.assertIn(said, report["run"].stderr.decode())
        events = json.loads(Path("trace.json").read_text("utf-8"))["traceEvents"]
        marks = [event["args"]["location"] for event in events if event.get("cat") == "mark"]
        self.assertEqual(marks, list(wanted))

    def test_the_worst_comes_first_with_the_error_of_its_figure(self):
        report = watch(PROGRAM, "helper")
        names = "an hour early", "a minute early", "the start", "a right lap"
        self.assertEqual(list(report["at"]), [line(name) for name in names])
        errors = [site.get("error") for site in report["sites"]]
        self.assertEqual(errors[2:], [None, None])
        for error, since, length in (errors[0], "a right lap", 3600), (errors[1], "the start", 60):
            measured, whole = error["seconds_measured"], error["seconds_whole"]
            self.assertEqual(error["since"], line(since))
            self.assertTrue(length <= whole <= length + measured, error)
            self.assertAlmostEqual(error["short_by"], 1 - measured / whole)
        self.assertRegex(
            report["run"].stderr.decode(),
            rf"error: +[0-9.]+% too short: the time since {line('the start')} is .*, and 6",
        )

    def test_a_figure_does_not_begin_at_a_mark_that_is_ignored(self):
        report = watch(PROGRAM, "helper", options=["--ignore", line("a right lap")])
        self.assertEqual(report["sites"][0]["error"]["since"], line("a minute early"))

    def test_ignore_takes_the_helper_or_one_of_its_callers(self):
        counts = {"get_time": 4, line("the helper"): 4, line("the outer helper"): 2, "helper": 4}
        for site, count in counts.items():
            found = verdicts(watch(PROGRAM, "helper", options=["--ignore", site]))
            self.assertEqual(list(found.values()).count("ignored"), count, site)

    def test_a_stop_that_is_wrong_for_two_callers_names_both(self):
        sites = watch(PROGRAM, "benches")["sites"]
        start, stop = line("the bench's start"), line("the bench's stop")
        self.assertCountEqual(
            [(site["location"], site["calls"], site["unordered"]) for site in sites],
            [(start, 4, 0), (stop, 2, 0), (stop, 1, 1), (stop, 1, 1)],
        )
        self.assertEqual(
            [site["callers"][0] for site in sites if site["unordered"]],
            [line("the first wrong bench"), line("the second wrong bench")],
        )

    def test_each_use_of_a_context_manager_is_a_site(self):
        script = (
            "import contextlib, time\n"
            "@contextlib.contextmanager\n"
            "def timed():\n"
            "    start = time.time()\n"
            "    yield\n"
            "    time.time() - start\n"
            "with timed(): pass\n"
            "with timed(): pass\n"
        )
        for python in pythons():
            sites = watch(python, "-c", script)["sites"]
            self.assertEqual(
                [(site["location"], site["calls"]) for site in sites],
                [("<string>:7", 2), ("<string>:8", 2)],
            )

    def test_a_recursion_loses_no_call_and_no_later_site(self):
        sites = watch(PROGRAM, "recursion", 14)["sites"]
        self.assertEqual(
            [(site["location"], site["calls"]) for site in sites],
            [(line("the leaf"), 2**14), (line("after the recursion"), 1)],
        )

    def test_memory_does_not_grow_with_the_stacks(self):
        def peak(depth):
            command = [YOKE, "watch", "--", PROGRAM, "recursion", str(depth)]
            # AddressSanitizer would hold on to what is freed.
            settings = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
            with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=settings) as process:
                _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss * 1024

        more_stacks = 2**16 - 2**13
        self.assertLess(peak(16) - peak(13), 200 * more_stacks)


if __name__ == "__main__":
    unittest.main()

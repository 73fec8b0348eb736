"""Streamed files give what loaded ones give, and every option keeps its meaning."""

import json
import os
import pty
import signal
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import EMULATED, Case, command_line, random_array, read_dumps
from samples import mixed_files, write_stack, zeros_file


class SameBytes(Case):
    def streamed(self, *args):
        """The result, once it is known to be the same as that of the loaded files."""
        report = self.report(*args, "--stream", "--verify", "-o", "streamed.npy")
        self.assertEqual(report["memory"], "streamed")
        loaded = json.loads(self.text(*args, "--policy", "cpu", "--json", "-o", "loaded.npy"))
        self.assertEqual(loaded["memory"], "pageable")
        self.assertEqual(Path("streamed.npy").read_bytes(), Path("loaded.npy").read_bytes())
        for result in [report["result"], loaded["result"]]:
            result.pop("extent_seconds", None)
        self.assertEqual(report["result"], loaded["result"])
        return report["result"]

    def test_files_of_every_kind_together(self):
        files, values = mixed_files()
        whole = self.report("reduce", self.save(values), "--op", "sum")["result"]
        self.assertEqual(self.streamed("reduce", *files, "--op", "sum", "--task-size", 1), whole)
        self.assertEqual(self.streamed("reduce", *files, "--op", "min")["value"], values.min())
        counts, edges = np.histogram(values, 100)
        result = self.streamed("hist", *files, "--bins", 100, "--task-size", 777)
        self.assertEqual((result["counts"], result["edges"]), (counts.tolist(), edges.tolist()))

    def test_a_raw_file_at_an_odd_offset(self):
        values = random_array(700_001, "u2")
        Path("in.raw").write_bytes(b"abc" + values.astype(">u2").tobytes())
        raw = "in.raw", "--dtype", "u16", "--endian", "big", "--offset", 3
        self.assertEqual(
            self.streamed("hist", *raw)["counts"], np.histogram(values, 256)[0].tolist()
        )
        self.assertEqual(self.streamed("reduce", *raw, "--op", "sum")["value"], values.sum())
        result = self.streamed("hist", *raw, "--range", 100, 200, "--bins", "each")
        self.assertEqual(result["below"], np.sum(values < 100))

    def test_a_stack_with_more_pages_than_the_cache_holds(self):
        pages = [
            random_array((64 + page % 7, 99), "u1") + np.uint8(page % 256) for page in range(500)
        ]
        counts = self.streamed("hist", write_stack("in.tif", pages), "--range", 0, 256)["counts"]
        self.assertEqual(counts, np.bincount(np.concatenate(pages).ravel()).tolist())


class SameBytesWithAnEmulatedGpu(SameBytes):
    setting = EMULATED


class Options(Case):
    def test_large_files_are_streamed_unless_that_cannot_be(self):
        large = *zeros_file("large.raw", 2**28 + 1), "--range", 0, 1, "--bins", 1
        for flags, memory in [
            ((), "streamed"),
            (("--size", 2**28), "pageable"),
            (("--memory", "pageable"), "pageable"),
            (("--split", "output"), "pageable"),
        ]:
            self.assertEqual(self.report("hist", *large, *flags)["memory"], memory)

    def test_stream_is_refused_where_it_cannot_work(self):
        name = self.save(np.zeros((4, 4)))
        for args in [
            ("hist",),
            ("hist", name, "--memory", "pinned"),
            ("hist", name, "--split", "output"),
            ("pad", name, "--pad", 1),
            ("check", "hist", name),
        ]:
            self.refused("--stream needs", *args, "--stream")

    def test_the_reference_joins_its_pieces(self):
        floats = self.save(np.arange(4_500_000) ** 1.5 * np.tile([1, -1.01], 2_250_000), "f.npy")
        for args in [("reduce", "--op", "sum"), ("reduce", "--op", "min"), ("hist", "--bins", 3)]:
            self.assertTrue(self.report(*args, floats, "--stream", "--verify")["verified"])
        cancelling = self.save(np.repeat(np.array([2**62, -(2**62), 5]), [2**21, 2**21, 1]))
        report = self.report("reduce", cancelling, "--op", "sum", "--stream", "--verify")
        self.assertEqual(report["result"]["value"], 5)

    def test_empty_data_and_nan(self):
        empty = self.save(np.zeros(0)), "--stream", "--verify"
        self.assertEqual(self.report("reduce", *empty, "--op", "sum")["result"]["value"], 0)
        self.assertEqual(self.report("hist", *empty, "--bins", 1)["result"]["edges"], [0, 1])
        self.refused("give a range", "hist", self.save(np.array([1, np.nan])), "--stream")

    def test_stats_and_trace_cover_each_repetition(self):
        values = random_array(2_000_000, "f4")
        outputs = "--stats", "stats.txt", "--trace", "trace.json", "--warmup", 1, "--reps", 3
        report = self.report("hist", self.save(values), "--stream", *EMULATED, *outputs)
        dumps = read_dumps("stats.txt")
        self.assertEqual([dump["yoke.bytes::total"] for dump in dumps], [values.nbytes] * 3)
        self.assertEqual({dump["yoke.tasks::total"] for dump in dumps}, {report["tasks"]["total"]})
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        traced = sum(event["args"]["bytes"] for event in events if event.get("cat") == "work")
        self.assertEqual(traced, 3 * values.nbytes)

    def test_a_damaged_page_is_named_and_nothing_is_written(self):
        data = bytearray(
            Path(write_stack("in.tif", random_array((9, 300, 300), "u1"))).read_bytes()
        )
        start = data.index(b"\x78\x01", len(data) // 9 * 5 - 20)
        data[start : start + 50] = bytes(50)
        Path("in.tif").write_bytes(data)
        self.refused("in.tif", "hist", "in.tif", "--stream", "-o", "out.npy", *EMULATED)


class LongJobs(Case):
    def setUp(self):
        super().setUp()
        self.job = "hist", *zeros_file("huge.raw", 2**40), "--threads", 1, "-o", "out.npy"

    def on_a_terminal(self, act):
        """Calls `act` once the bar is up, and gives the exit status and all that was shown."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        line = command_line(self.job)
        with subprocess.Popen(line, stderr=terminal, env=self.environment()) as process:
            os.close(terminal)
            try:
                shown = b""
                while b"left" not in shown:
                    shown += os.read(screen, 4096)
                act(process)
                process.wait(timeout=60)
                while not shown.endswith(b"\n"):
                    shown += os.read(screen, 4096)
            finally:
                process.kill()
        self.assertFalse(Path("out.npy").exists())
        return process.returncode, shown.decode()

    def test_the_bar_shows_rate_and_time_left_until_ctrl_c(self):
        status, shown = self.on_a_terminal(lambda process: process.send_signal(signal.SIGINT))
        self.assertEqual(status, 1)
        self.assertRegex(shown, r"hist \[[#.]+\] +\d+% of 1099.5 GB, [\d.]+ GB/s, [\d:?]+ left")
        self.assertIn("\r\x1b[K\ryoke: interrupted", shown)

    def test_a_file_that_shrinks_is_an_error(self):
        status, shown = self.on_a_terminal(lambda _: os.truncate("huge.raw", 0))
        self.assertEqual(status, 2)
        self.assertIn("huge.raw: it is truncated", shown)

    def test_a_timeout_ends_it_and_a_pipe_gets_no_bar(self):
        self.fails("timeout", *self.job, "--timeout", 0.8)


if __name__ == "__main__":
    unittest.main()

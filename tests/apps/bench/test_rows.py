"""The shape of what the program that $YOKE_BENCH names prints with no GPU. Times are not judged."""

import json
import os
import subprocess
import tempfile
import unittest
from xml.etree import ElementTree

SIZE = 4194304
FIELDS = {
    "workload": str,
    "dtype": str,
    "bytes": int,
    "memory": str,
    "case": str,
    "runner": str,
    "seconds": (int, float),
    "spread": (int, float),
}
RUNNERS = {
    "limit/f32/pinned/read": ["limit:cpu-read"],
    "hist/u8/pinned/uniform": ["auto", "cpu", "peer:tbb"],
    "pad/f64/pinned/512x1000+24": ["auto", "cpu", "peer:tbb"],
    "reduce/f32/pageable/sum": ["auto", "cpu", "peer:tbb"],
    "stencil/f32/array/none": ["auto", "auto-by-cell", "cpu", "cpu-by-cell", "peer:tbb"],
    "kmeans/f32/array/fits": ["auto"],
    "spmv/f32/array/fits": ["auto"],
    "hist/u16/pageable/4MiB/first-call": ["auto", "cpu"],
    "reduce/f32/pageable/4MiB/process": ["auto", "cpu"],
}
# A chain's 256 steps take minutes without optimization.
if os.environ.get("YOKE_TEST_QUICK") != "1":
    for job in ["stencil", "fdtd", "water", "heat3d"]:
        RUNNERS[f"{job}/f32/chain/cpu"] = ["cpu", "one-by-one", "peer:openmp"]
        RUNNERS[f"{job}/f32/chain/fits"] = ["auto", "one-by-one"]
COMMAND = [os.environ["YOKE_BENCH"], "--json", "--size", str(SIZE), "--reps", "1", "--race", "0"]
ENVIRONMENT = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "LC_ALL": "C"}


def bench(*args):
    return subprocess.run(
        [*COMMAND, *args], env=ENVIRONMENT, capture_output=True, text=True, timeout=300, check=False
    )


class Rows(unittest.TestCase):
    def test_each_chosen_case_has_a_whole_row_for_each_runner(self):
        run = bench(*(f"--filter={case}" for case in RUNNERS))
        self.assertEqual(run.returncode, 0, run.stderr)
        runners = {}
        for row in json.loads(run.stdout):
            for field, kind in FIELDS.items():
                self.assertIsInstance(row.get(field), kind, (field, row))
            self.assertRegex(row["case"], "^{workload}/{dtype}/{memory}/".format(**row))
            if row["memory"] not in {"array", "chain"}:
                self.assertEqual(row["bytes"], SIZE, row)
            self.assertGreater(row["seconds"], 0, row)
            self.assertGreaterEqual(row["spread"], 0, row)
            runners.setdefault(row["case"], []).append(row["runner"])
        self.assertEqual(runners, RUNNERS)

    def test_auto_tells_what_it_chose_in_each_turn(self):
        cases = ["pinned/sum", "u8/pageable/4MiB/first-call", "u8/pageable/4MiB/process"]
        run = bench("--reps=3", *(f"--filter={case}" for case in cases))
        self.assertEqual(run.returncode, 0, run.stderr)
        rows = [row for row in json.loads(run.stdout) if "choices" in row]
        self.assertEqual([row["runner"] for row in rows], ["auto"] * len(cases))
        for row in rows:
            self.assertEqual(list(row["choices"]), ["cpu"], row)
            self.assertGreaterEqual(row["choices"]["cpu"]["turns"], 3, row)
            self.assertEqual(row["choices"]["cpu"]["seconds"], row["seconds"], row)
        self.assertRegex(run.stderr, r"auto .*, \d+ x cpu at ")

    def test_the_chart_has_a_labelled_bar_for_each_runner_of_a_main_case(self):
        with tempfile.TemporaryDirectory() as folder:
            run = bench("--filter=pinned/sum", "--filter=pageable/sum", f"--svg={folder}/chart.svg")
            self.assertEqual(run.returncode, 0, run.stderr)
            texts = [node.text for node in ElementTree.parse(f"{folder}/chart.svg").iter()]
        for text in ["reduce/f32/pinned/sum", "auto", "cpu", "tbb"]:
            self.assertEqual(texts.count(text), 1, text)

    def test_a_signal_keeps_the_rows_so_far(self):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(COMMAND, env=ENVIRONMENT, text=True, **pipes) as process:
            _machine, first_case = process.stderr.readline(), process.stderr.readline().strip()
            process.terminate()
            output, errors = process.communicate(timeout=300)
        self.assertEqual(process.returncode, 1, errors)
        self.assertIn("interrupted", errors)
        cases = [row["case"] for row in json.loads(output)]
        self.assertEqual(cases[0], first_case)
        self.assertFalse([case for case in cases if case.startswith("matmul")])

    def test_bad_usage_is_exit_2_and_names_the_cause(self):
        for argument, cause in [
            ("--frobnicate", "--frobnicate"),
            ("--size=12", "--size must be"),
            ("--reps=many", "--reps must be"),
            ("stray", "unexpected argument stray"),
            ("--filter=no-such-case", "matches the filter"),
        ]:
            with self.subTest(argument):
                run = bench(argument)
                self.assertEqual((run.returncode, run.stdout), (2, ""))
                self.assertIn(cause, run.stderr)


if __name__ == "__main__":
    unittest.main()

"""What scripts/bench-chai and scripts/bench-report make of times that are known."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[3] / "scripts"


def script(name, *args):
    command = [sys.executable, SCRIPTS / name, *args]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def table(text):
    """Each row's other cells, by its first."""
    rows = [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("|")]
    return {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows}


class ScriptCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


class Chai(ScriptCase):
    def program(self, name, cases):
        """`cases` are a shell's, on the arguments. They set the kernel's time; a copy takes 1."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            f'#!/bin/sh\ncase "$*" in {cases} esac\necho "Allocation Time (ms): 500"\n'
            'echo "Copy To Device Time (ms): 1"\necho "Kernel Time (ms): $t"\necho Test Passed\n'
        )
        path.chmod(0o755)

    def compare(self, *names):
        return script("bench-chai", self.folder / "yoke", "--chai", self.folder, "--only", *names)

    def test_the_ratio_is_of_chais_best_flags_and_of_its_counts_and_memory(self):
        self.program("yoke", '*"-w 5 -r 50 --policy auto --memory pageable") t=1;; *) t=3;;')
        self.program("TQ/tq", "*) t=15;;")
        self.program("SC/sc", '"") t=31;; "-a 1"*) t=8;; *) t=9;;')
        run = self.compare("sc", "tq")
        self.assertEqual(run.returncode, 0, run.stderr)
        rows = table(run.stdout)
        self.assertEqual(rows["tq"], ["16", "16", "", "2", "4", "4", "4", "8.00"])
        self.assertEqual(rows["sc"][:2] + rows["sc"][-1:], ["32", "8", "2.00"])
        self.assertIn("best flags / auto, geometric mean of 2: 4.00", run.stdout)
        self.assertIn("default flags / auto, geometric mean of 2: 8.00", run.stdout)

    def test_a_failure_or_a_stand_in_loses_only_its_own_figure(self):
        self.program("yoke", '*tqh*) t=1; echo "yoke: warning: seeded data" >&2;; *) t=1;;')
        self.program("TQ/tq", "*) exit 3;;")
        self.program("TQH/tqh", "*) t=1;;")
        self.program("RSCT/rsct", '"") t=5;; *) echo Test failed; exit;;')
        run = self.compare("bs", "tq", "tqh", "rsct")
        self.assertEqual(run.returncode, 1)
        self.assertIn("tq failed: exit 3", run.stderr)
        ratios = {name: cells[-1] for name, cells in list(table(run.stdout).items())[2:]}
        self.assertEqual(ratios, {"bs": "", "tq": "", "tqh": "", "rsct": "3.00"})
        self.assertIn("best flags / auto, geometric mean of 1: 3.00", run.stdout)


class Report(ScriptCase):
    def test_a_case_with_no_row_of_its_own_still_counts_in_the_summaries(self):
        times = {
            "hist/u8/pinned/uniform": {"auto": 0.01, "cpu": 0.02, "peer:a": 0.05, "peer:b": 0.04},
            "hist/f32/pinned/photo": {"auto": 0.03, "cpu": 0.02, "peer:a": 0.015},
            "pad/f64/pinned/scaling/1MiB": {"auto": 0.01},
            "pad/f64/pinned/scaling/10MiB": {"auto": 0.12},
        }
        rows = [
            {"case": case, "bytes": 10**9 * (10 if "10MiB" in case else 1)}
            | {"runner": runner, "seconds": seconds, "spread": 0.1}
            for case, runners in times.items()
            for runner, seconds in runners.items()
        ]
        (self.folder / "rows.json").write_text(json.dumps(rows))
        run = script("bench-report", self.folder / "rows.json")
        self.assertEqual(run.returncode, 0, run.stderr)
        got = table(run.stdout)
        want = ["100", "10%", "50.0", "b 25.0, a 20.0", "4.00"]
        self.assertEqual(got["hist/u8/pinned/uniform"], want)
        self.assertEqual(got["hist/f32/pinned/photo"], ["a", "0.50"])
        self.assertEqual(got["warm"][1:], ["1 of 2", "hist/f32/pinned/photo 1.50"])
        self.assertEqual(got["cold"], ["12.0", "pad/f64/pinned/scaling"])


if __name__ == "__main__":
    unittest.main()

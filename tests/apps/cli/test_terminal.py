"""No text of the user's reaches the terminal with its control characters."""

import os
import unittest
from pathlib import Path

from harness import Case

NAME = "a\x1b[2J\r\n\t\x7f\x9b\u202eb"
SHOWN = rb"a\x1b[2J\x0d\x0a\x09\u007f\u009b\u202eb"


class Terminal(Case):
    def table(self, name=NAME + ".csv", text="1\n2\n"):
        Path(name).write_text(text, encoding="utf-8")
        return name

    def printed(self, *args, status=0):
        run = self.yoke(*args, status=status)
        text = run.stdout + run.stderr
        self.assertNotRegex(text.decode(), "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", args)
        return text

    def test_a_report_spells_out_the_name_of_its_input(self):
        self.assertIn(SHOWN, self.printed("reduce", self.table(), "--op", "sum"))

    def test_so_does_a_study_with_that_of_its_chart(self):
        chart = NAME + ".svg"
        self.assertIn(SHOWN, self.printed("study", "timeline", "--size", 99, "--svg", chart))
        self.assertTrue(Path(chart).exists())

    def test_an_error_is_one_line_whatever_it_quotes(self):
        for args in (
            [NAME],
            ["hist", NAME],
            ["hist", "--" + NAME],
            ["hist", "--bins", NAME],
            ["hist", "--policy", NAME],
            ["hist", "--size", 9, "-o", NAME + "/out.npy"],
            ["--plugin", NAME, "hist"],
            ["study", NAME],
            ["chai", NAME],
            ["info", NAME],
            ["watch", "--", NAME],
        ):
            text = self.printed(*args, status=2)
            self.assertIn(SHOWN, text, args)
            self.assertEqual(text.count(b"\n"), 1, args)

    def test_a_cell_or_a_header_is_spelt_out(self):
        self.printed("hist", self.table("cell.csv", "1\n2\n3\nx\x9by\n"), status=2)
        self.printed("hist", self.table("head.csv", "x\x9by,z\n1,2\n"), "--columns", "w", status=2)

    def test_a_warning_is_spelt_out(self):
        two_arrays = Path(self.save([1, 2], NAME + ".npy"))
        two_arrays.write_bytes(two_arrays.read_bytes() * 2)
        self.assertIn(b"yoke: warning: " + SHOWN, self.printed("hist", two_arrays))

    def test_the_findings_of_watch_are_spelt_out(self):
        self.assertIn(SHOWN, self.printed("watch", "--ignore", NAME, "--", "true"))

    def test_a_byte_that_is_not_utf8_is_spelt_out(self):
        self.assertIn(rb"a\x9bb", self.printed("hist", self.table(os.fsdecode(b"a\x9bb"))))

    def test_other_names_stay_as_they_are(self):
        name = "é €\\👩\u200d🔬.csv"
        self.assertIn(name.encode(), self.printed("hist", self.table(name)))
        self.assertIn("é €".encode(), self.printed("hist", name, "--json"))

    def test_json_has_the_true_name(self):
        self.printed("hist", self.table(), "--json")
        self.assertIn(NAME, self.report("hist", self.table())["inputs"][0])


if __name__ == "__main__":
    unittest.main()

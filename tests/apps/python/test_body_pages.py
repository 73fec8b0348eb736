"""The manual's examples of bodies in Python run as they are written."""

import contextlib
import io
import re
import unittest
from pathlib import Path

from bodies import Case

ROOT = Path(__file__).resolve().parents[3]
# A block of Python, and what it prints if a block of text follows.
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)


class Pages(Case):
    def test_each_pages_blocks_run_in_order(self):
        for page in "README.md", "docs/tutorial.md", "docs/bodies.md":
            blocks = BLOCK.findall((ROOT / page).read_text("utf-8"))
            self.assertIn("yoke.for_each", blocks[0][0], page)
            scope = {}
            for code, shown in blocks:
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(code, scope)
                self.assertEqual(printed.getvalue(), shown, code)


if __name__ == "__main__":
    unittest.main()

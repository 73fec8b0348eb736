"""The folders of runtime/src include one another in one direction only."""

import re
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "runtime" / "src"
MAY_INCLUDE = {
    "base": "",
    "memory": "base",
    "cpu": "base",
    "schedule": "base",
    "observe": "base",
    "jit": "",
    "device": "base memory",
    "cuda": "base memory device",
    "transfer": "base memory device",
    "run": "base memory cpu schedule device transfer",
}


class Layers(unittest.TestCase):
    def test_each_folder_includes_only_those_below_it(self):
        for path in SOURCE.glob("*/*.[ch]*"):
            layer = path.parent.name
            included = set(re.findall(r'#include "(\w+)/', path.read_text()))
            with self.subTest(f"{layer}/{path.name}"):
                self.assertLessEqual(included - {layer, "yoke"}, set(MAY_INCLUDE[layer].split()))


if __name__ == "__main__":
    unittest.main()

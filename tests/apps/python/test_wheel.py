"""What the wheel carries, and that it leaves other packages' libraries alone."""

import re
import struct
import subprocess
import sys
import unittest
from pathlib import Path

import yoke
from harness import Case

SITE = Path(yoke.__file__).resolve().parent.parent
CARRIED = [each for each in SITE.glob("yoke_runtime.libs/*") if "libyoke_" not in each.name]
# Those that every manylinux system has.
SYSTEM = r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so.*"


def libraries_after(code):
    code += "; print(open('/proc/self/maps').read())"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    return {Path(word) for word in words if re.search(r"/lib[^/]*\.so", word)}


class Wheel(Case):
    def test_each_library_that_it_loads_is_its_own_under_a_private_name(self):
        loaded = libraries_after("import yoke; yoke.sum([1])") - libraries_after("import numpy")
        self.assertTrue(any(each.name.startswith("libtbb-") for each in loaded))
        for each in loaded:
            if not re.fullmatch(SYSTEM, each.name):
                self.assertIn(SITE, each.parents)
                self.assertRegex(each.name, r"^libyoke_|-[0-9a-f]{8}\.")

    def test_it_has_a_licence_for_each_library(self):
        notices = SITE.glob("yoke_runtime-*.dist-info/licenses/*/copyright")
        licensed = {each.parent.name for each in notices if each.stat().st_size}
        libraries = {re.split(r"-[0-9a-f]{8}\.", each.name)[0] for each in CARRIED}
        self.assertIn("libtiff", libraries)
        self.assertLessEqual(libraries, licensed)

    def test_it_neither_carries_nor_needs_libjbig(self):
        self.assertEqual(list(SITE.rglob("*jbig*")), [])
        program = SITE / "yoke" / "bin" / "yoke"
        self.assertNotRegex(subprocess.check_output(["ldd", program], text=True), "jbig|not found")

        # A TIFF of 8 by 8 bits whose one strip, of 32 bytes at byte 8, is said to be JBIG.
        tags = {256: 8, 257: 8, 258: 1, 259: 34661, 262: 0, 273: 8, 278: 8, 279: 32}
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        header = struct.pack("<2sHI32xH", b"II", 42, 40, len(tags))
        Path("fax.tif").write_bytes(header + entries + bytes(4))
        run = subprocess.run([program, "hist", "fax.tif"], capture_output=True, check=False)
        self.assertGreater(run.returncode, 0)
        self.assertIn(b"JBIG", run.stderr)


if __name__ == "__main__":
    unittest.main()

"""Each C++ block in the docs is an excerpt of code that the tests run, and each link resolves."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
FENCE = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)\)")
CXX_LANGUAGES = {"cpp", "c++", "cuda", "cu"}


def words(code):
    """The code without its layout, which clang-format changes with the indentation."""
    return f" {' '.join(code.split())} "


def unquoted_blocks(text, sources):
    blocks = [code for language, code in FENCE.findall(text) if language in CXX_LANGUAGES]
    return [code for code in blocks if not any(words(code) in source for source in sources)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


def broken_links(text, page):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", text))
    return [link for link in LINK.findall(prose) if "://" not in link and not resolves(link, page)]


class Pages(unittest.TestCase):
    maxDiff = None

    def test_each_block_is_an_excerpt(self):
        sources = [
            words(file.read_text("utf-8"))
            for folder in ("apps/examples", "tests")
            for file in (ROOT / folder).rglob("*")
            if file.suffix in {".cpp", ".hpp", ".cu", ".cuh"}
        ]
        for page in PAGES:
            with self.subTest(page.name):
                self.assertEqual(unquoted_blocks(page.read_text("utf-8"), sources), [])

    def test_each_link_resolves(self):
        for page in PAGES:
            with self.subTest(page.name):
                self.assertEqual(broken_links(page.read_text("utf-8"), page), [])

    def test_each_link_resolves_once_installed(self):
        if "YOKE_INSTALL_FROM" not in os.environ:
            self.skipTest(
                "YOKE_INSTALL_FROM does not name a build folder with rules for installing"
            )
        with tempfile.TemporaryDirectory() as root:
            install = [os.environ["CMAKE_COMMAND"], "--install", os.environ["YOKE_INSTALL_FROM"]]
            subprocess.run(
                [*install, "--component", "docs"],
                env={**os.environ, "DESTDIR": root},
                stdout=subprocess.DEVNULL,
                check=True,
            )
            installed = list(Path(root).rglob("*.md"))
            self.assertIn("tutorial.md", [page.name for page in installed])
            for page in installed:
                with self.subTest(page.name):
                    self.assertEqual(broken_links(page.read_text("utf-8"), page), [])

    def test_the_reference_names_each_public_header(self):
        reference = (ROOT / "docs/api.md").read_text("utf-8")
        files = [*ROOT.glob("*/include/yoke/*.*"), *ROOT.glob("apps/lib/*/include/yoke/*.*")]
        headers = [file.name.removesuffix(".in") for file in files]
        self.assertIn("runtime.hpp", headers)
        self.assertEqual([name for name in headers if f"<yoke/{name}>" not in reference], [])

    def test_the_checks_find_mistakes(self):
        page = ROOT / "docs/workloads.md"
        self.assertIn(page, PAGES)
        sources = [words("  a();\n  b();\n  c();")]
        text = "```cpp\na();\nb();\n```\n```cpp\na();\nc();\n```\n```sh\nd\n```\n"
        self.assertEqual(unquoted_blocks(text, sources), ["a();\nc();\n"])
        text = "[a](api.md) [b](absent.md) [c](#memory) [d](api.md#absent) `[](int)`"
        self.assertEqual(broken_links(text, page), ["absent.md", "api.md#absent"])


if __name__ == "__main__":
    unittest.main()

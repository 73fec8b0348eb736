"""The folders of the source include one another in one direction only."""

import graphlib
import re
import unittest
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)
INSTALLED = [*ROOT.glob("*/include"), *ROOT.glob("apps/lib/*/include")]
SEARCHED = INSTALLED + [
    ROOT / folder for folder in ("runtime/src", "workloads", "apps/lib", "apps/yoke", "apps")
]

# Each of these folders, with all that is in it, may include only those before it in its list.
ORDERS = {
    ".": "runtime workloads apps",
    "apps": "lib examples yoke mpi bench python",
    "apps/lib": "io charts sdk",
    "apps/yoke": "commands chai tools study watch",
}
RUNTIME_MAY_INCLUDE = {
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
    "compose": "base schedule device transfer run",
}


def includes():
    """Pairs of a source file and a file of the project that it includes."""
    for top in ORDERS["."].split():
        for path in (ROOT / top).rglob("*.[ch]*"):
            if path.suffix not in {".cpp", ".hpp", ".cu", ".cuh"}:
                continue
            for name in INCLUDE.findall(path.read_text("utf-8")):
                for folder in [path.parent, *SEARCHED]:
                    if (folder / name).is_file():
                        yield path.relative_to(ROOT), (folder / name).resolve().relative_to(ROOT)
                        break


def folder_of(path):
    """A library's public headers are one folder with their details, which templates need."""
    return path.parent.parent if path.parent.name == "detail" else path.parent


def cycle_among(pairs):
    graph = defaultdict(set)
    for source, header in pairs:
        if folder_of(source) != folder_of(header):
            graph[str(folder_of(source))].add(str(folder_of(header)))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def pairs_under(parent, pairs):
    """The pairs that go from one subfolder of `parent` to another, with those folders' names."""
    depth = len(Path(parent).parts)
    for pair in pairs:
        if all(path.is_relative_to(parent) and len(path.parts) > depth + 1 for path in pair):
            yield pair, pair[0].parts[depth], pair[1].parts[depth]


class Layers(unittest.TestCase):
    pairs = tuple(includes())

    def test_there_is_no_cycle_between_folders(self):
        self.assertEqual(cycle_among(self.pairs), [])

    def test_a_cycle_would_be_found(self):
        backwards = Path("apps/lib/sdk/run/reply.hpp"), Path("apps/yoke/study/study.hpp")
        self.assertIn("apps/yoke/study", cycle_among([*self.pairs, backwards]))

    def test_the_folders_depend_in_the_order_of_the_manual(self):
        for parent, names in ORDERS.items():
            order = names.split()
            for pair, user, used in pairs_under(parent, self.pairs):
                self.assertLessEqual(order.index(used), order.index(user), pair)

    def test_the_built_in_commands_and_the_examples_use_only_what_is_installed(self):
        for folder in "apps/yoke/commands", "apps/examples":
            own = [pair for pair in self.pairs if pair[0].is_relative_to(folder)]
            self.assertIn("plugin.hpp", [header.name for _, header in own])
            allowed = [*INSTALLED, ROOT / folder]
            private = [
                pair for pair in own if not any(map((ROOT / pair[1]).is_relative_to, allowed))
            ]
            self.assertEqual(private, [])

    def test_the_runtime_keeps_its_layers(self):
        for pair, user, used in pairs_under("runtime/src", self.pairs):
            self.assertIn(used, [user, *RUNTIME_MAY_INCLUDE[user].split()], pair)


if __name__ == "__main__":
    unittest.main()

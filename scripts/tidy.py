#!/usr/bin/env python3
"""Runs clang-tidy on C++ and CUDA files, and prints each finding once. scripts/lint calls it."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FINDING = re.compile(r"^(?=(?:\S+:\d+:\d+: )?(?:fatal error|error|warning): )", re.MULTILINE)


@dataclass
class Unit:
    """A translation unit, and the source files in it: a unity build has several."""

    path: Path
    sources: list[Path]
    flags: list[str]

    def size(self) -> int:
        return sum(source.stat().st_size for source in self.sources)


def preprocessor_flags(command: str) -> list[str]:
    """The part of a g++ or nvcc command that decides what clang parses."""
    words = shlex.split(re.sub(r" -isystem[ =]", " -isystem", command))
    return [word for word in words if word.startswith(("-I", "-isystem", "-D"))]


def language_flags(path: Path, toolkit: Path) -> list[str]:
    flags = ["-std=c++20", "-w"]
    if path.suffix != ".cu":
        return flags
    # clang needs no option for either, so it does not announce them as nvcc does.
    flags += ["-D__CUDACC_EXTENDED_LAMBDA__", "-D__CUDACC_RELAXED_CONSTEXPR__"]
    # From CUDA 13 on, nvcc adds this folder itself and clang does not.
    flags.append(f"-isystem{toolkit}/include/cccl")
    # A pass for the host parses the device code too, and a second pass would double the time.
    return [*flags, "-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"]


def built_units(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["file"]).resolve()
        sources = [path]
        if path.is_relative_to(build):
            names = re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
            sources = [Path(name).resolve() for name in names]
        units.append(Unit(path, sources, preprocessor_flags(entry["command"])))
    return units


def units_for(files: set[Path], build: Path) -> list[Unit]:
    """The build's units that hold `files`, and a unit for each file that the build leaves out."""
    built = built_units(build)
    folders = (flag for unit in built for flag in unit.flags if not flag.startswith("-D"))
    all_folders = list(dict.fromkeys(folders))
    left_out = files.difference(*(unit.sources for unit in built))
    return [unit for unit in built if files.intersection(unit.sources)] + [
        Unit(path, [path], all_folders) for path in sorted(left_out)
    ]


def find_toolkit(build: Path) -> Path:
    cache = (build / "CMakeCache.txt").read_text()
    nvcc = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*)", cache, re.MULTILINE)
    if nvcc is None:
        sys.exit(f"{build} is configured without CUDA")
    return Path(nvcc[1]).resolve().parent.parent


def findings_in(unit: Unit, clang_tidy: str, toolkit: Path) -> list[str]:
    command = [clang_tidy, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit.path)]
    command += ["--", *language_flags(unit.path, toolkit), *unit.flags]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if run.returncode == 0:
        return []
    findings = [finding for finding in FINDING.split(run.stdout) if finding]
    return findings or [f"{unit.path}: clang-tidy exited with {run.returncode}\n{run.stderr}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang_tidy")
    parser.add_argument("build", type=Path, help="a folder that is configured with CUDA")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()

    build = args.build.resolve()
    toolkit = find_toolkit(build)
    units = units_for({file.resolve() for file in args.files}, build)
    # The largest first, so that no core is left alone with one at the end.
    units.sort(key=Unit.size, reverse=True)

    seen: set[str] = set()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(lambda unit: findings_in(unit, args.clang_tidy, toolkit), units):
            for finding in findings:
                headline = finding.partition("\n")[0]
                if headline not in seen:
                    seen.add(headline)
                    print(finding, end="", flush=True)
    print(f"clang-tidy: {len(seen)} findings in {len(units)} translation units")
    return 1 if seen else 0


if __name__ == "__main__":
    sys.exit(main())

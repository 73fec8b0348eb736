"""compile.py BUILD INCLUDE: checks each unit that uses the libraries, with their headers first."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

build, include = sys.argv[1:]


def failure(entry):
    compiler, *words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    command = [compiler, "-isystem", include, "-DSPDLOG_FMT_EXTERNAL", *words]

    def run(*more):
        return subprocess.run(
            [*command, *more], cwd=entry["directory"], capture_output=True, text=True, check=False
        )

    headers = run("-M")
    if headers.returncode == 0 and include not in headers.stdout:
        return None
    compiled = run("-fsyntax-only")
    return compiled.stderr if compiled.returncode else ""


entries = json.loads(Path(build, "compile_commands.json").read_text("utf-8"))
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    results = [result for result in pool.map(failure, entries) if result is not None]
sys.exit("".join(results) or (None if results else f"no unit includes {include}"))

"""What pip builds yoke with: scikit-build-core, and then auditwheel.

A process loads only one library of each name. So the libraries that the wheel carries get private
names, or they would take the place of those that other packages need.
"""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

# libtiff may link this for one codec. It is under the GPL, so absent_codec.cpp takes its place.
JBIG = "libjbig.so"
STAND_IN = "libyoke_absent_codec.so"

# A header of each library that is compiled into yoke.
HEADERS = {
    "CLI11": "CLI/CLI.hpp",
    "Imath": "Imath/half.h",
    "highway": "hwy/highway.h",
    "json": "nlohmann/json.hpp",
}


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        built, repaired, unpacked, done = (Path(folder, str(step)) for step in range(4))
        build.build_wheel(str(built), config_settings, metadata_directory)
        repair = "repair", "--exclude", f"{JBIG}*", "--zip-compression-level", "0"
        run_module("auditwheel", *repair, "--wheel-dir", repaired, only(built))
        run_module("wheel", "unpack", "--dest", unpacked, only(repaired))

        tree = only(unpacked)
        carried = sorted(tree.glob("*.libs/*"))
        replace_jbig(tree / "yoke" / "lib" / STAND_IN, carried)
        add_licences(only(tree, "*.dist-info") / "licenses", carried)

        done.mkdir()
        run_module("wheel", "pack", "--dest-dir", done, tree)
        Path(wheel_directory).mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(only(done), wheel_directory)).name


def run_module(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], check=True)


def only(folder: Path, pattern: str = "*") -> Path:
    (found,) = folder.glob(pattern)
    return found


def replace_jbig(stand_in: Path, carried: list[Path]) -> None:
    for library in carried:
        needed = subprocess.check_output(["patchelf", "--print-needed", library], text=True)
        for name in needed.split():
            if name.startswith(JBIG):
                subprocess.run(
                    ["patchelf", "--replace-needed", name, STAND_IN, library], check=True
                )
                subprocess.run(
                    ["patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", library], check=True
                )
                shutil.copy(stand_in, library.parent)
    stand_in.unlink()


def add_licences(folder: Path, carried: list[Path]) -> None:
    """Gives each library that is carried or compiled in a folder with its licence."""
    originals = (re.sub(r"-[0-9a-f]{8}\.", ".", library.name, count=1) for library in carried)
    files = {name.partition(".so")[0]: name for name in originals} | HEADERS
    licences = {library: system_licence(file) for library, file in files.items()}
    nanobind = importlib.metadata.files("nanobind") or []
    licences["nanobind"] = [Path(each.locate()) for each in nanobind if each.name == "LICENSE"]
    for library, texts in licences.items():
        if not texts:
            print(
                f"yoke: add the licence of {library} before you share this wheel", file=sys.stderr
            )
        for text in texts:
            (folder / library).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / library / text.name)


def system_licence(file: str) -> list[Path]:
    """The notice of the Debian package that has a file of this name, and the texts it cites."""
    if not shutil.which("dpkg-query"):
        return []
    search = ["dpkg-query", "--search", f"*/{file}"]
    package = subprocess.run(search, capture_output=True, text=True, check=False).stdout
    notice = Path("/usr/share/doc", re.split("[:,]", package)[0], "copyright")
    if not notice.is_file():
        return []
    cited = re.findall(
        r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8", "replace")
    )
    return [notice, *filter(Path.is_file, map(Path, cited))]

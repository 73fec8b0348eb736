"""Keeps compiled code on disk, for any number of processes at once.

A file is named by a digest of all that its content depends on, so it is never changed. It appears
whole, by a rename, and carries a checksum. If the folder cannot be used, bodies are just compiled.
"""

import functools
import hashlib
import importlib.metadata
import marshal
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import _core
from . import llvm

SUFFIX = ".kernel"
MOST_BYTES = 256 << 20
CHECKSUM_BYTES = 32


def folder() -> Path:
    if given := os.environ.get("YOKE_CACHE_DIR"):
        return Path(given)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "yoke")


@functools.cache
def toolchain() -> str:
    """A digest of the CPU and the compilers: this package, and the headers that its core holds."""
    here, package = Path(__file__).parent, Path(_core.__file__).parent
    versions = [importlib.metadata.version(name) for name in ("numba", "llvmlite", "numpy")]
    settings = os.environ.get("NUMBA_BOUNDSCHECK")
    digest = hashlib.sha256(repr((sys.version, versions, settings, llvm.host_cpu())).encode())
    for file in sorted(
        [*here.glob("*.py"), Path(_core.__file__), *package.glob("lib/libyoke_runtime*")]
    ):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def key_of(*facts: Any) -> str:
    return hashlib.sha256(repr((toolchain(), facts)).encode()).hexdigest()


def load(key: str) -> Any:
    """None unless it is there and sound. It is code to run, so another user's is not taken."""
    with suppress(OSError), open(folder() / (key + SUFFIX), "rb") as file:
        checksum, content = file.read(CHECKSUM_BYTES), file.read()
        is_own = os.fstat(file.fileno()).st_uid == os.geteuid()
        if is_own and checksum == hashlib.sha256(key.encode() + content).digest():
            with suppress(OSError):
                os.utime(file.fileno())
            return marshal.loads(content)
    return None


def store(key: str, value: Any) -> None:
    content = marshal.dumps(value)
    with suppress(OSError):
        folder().mkdir(0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(SUFFIX, "partial-", folder())
        with open(descriptor, "wb") as file:
            file.write(hashlib.sha256(key.encode() + content).digest() + content)
        os.replace(name, folder() / (key + SUFFIX))
        trim()


def trim() -> None:
    """Removes those that were used longest ago, until the rest fit."""
    files = [(each.stat(), each) for each in folder().glob("*" + SUFFIX)]
    total = 0
    for status, file in sorted(files, key=lambda each: -each[0].st_mtime):
        total += status.st_size
        if total > MOST_BYTES:
            file.unlink(missing_ok=True)


def kept(key: str, make: Callable[[], Any]) -> Any:
    """What `make` gives, which must be of Python's built-in types."""
    value = load(key)
    if value is None:
        store(key, value := make())
    return value

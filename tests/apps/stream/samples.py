"""Files for the tests of streaming and of MPI."""

import struct
import zlib
from pathlib import Path

import numpy as np
from harness import random_array


def uneven_floats(shape):
    """So spread out that any change in the order of their sum changes its bits."""
    values = random_array(shape, "f8")
    return values * 10.0 ** np.random.default_rng(2).integers(-8, 8, shape)


def write_stack(name, pages):
    """A little-endian TIFF, with each page in one Deflate strip."""
    out = bytearray(b"II*\0\0\0\0\0")
    link = 4
    for page in pages:
        strip = zlib.compress(page.tobytes(), 1)
        fields = {256: page.shape[1], 257: page.shape[0], 258: page.itemsize * 8, 259: 8, 262: 1}
        fields |= {273: len(out), 278: page.shape[0], 279: len(strip)}
        fields[339] = "uif".index(page.dtype.kind) + 1
        out += strip + b"\0" * (len(strip) % 2)
        struct.pack_into("<I", out, link, len(out))
        out += struct.pack("<H", len(fields))
        for tag, value in fields.items():
            out += struct.pack("<HHII", tag, 4, 1, value)
        link = len(out)
        out += b"\0\0\0\0"
    Path(name).write_bytes(out)
    return name


def mixed_files():
    """Files of f64 in every kind of storage, and all their values in the order stored."""
    values = uneven_floats(900_001)
    plain, swapped, fortran, stack, text = np.split(values, [300_007, 400_000, 610_000, 899_000])
    np.save("plain.npy", plain)
    np.save("empty.npy", np.zeros(0))
    np.save("swapped.npy", swapped.astype(">f8"))
    np.save("fortran.npy", fortran.reshape((700, 300), order="F"))
    write_stack("stack.tif", stack.reshape(17, 170, 100))
    np.savetxt("text.csv", text)
    return ["plain.npy", "empty.npy", "swapped.npy", "fortran.npy", "stack.tif", "text.csv"], values


def zeros_file(name, size):
    """It takes no room on disk."""
    with Path(name).open("wb") as file:
        file.truncate(size)
    return name, "--dtype", "u8"

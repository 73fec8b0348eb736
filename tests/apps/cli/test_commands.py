"""Each command's result, against numpy. test_gpu.py runs Results on a GPU too."""

import resource
import struct
import unittest
import zlib
from pathlib import Path

import numpy as np
from harness import EMULATED, Case, random_array


class Results(Case):
    dtypes: tuple[str, ...] = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")

    def check_hist(self, data, bins, limits=None):
        flags = ("--range", *limits) if limits else ()
        result = self.report("hist", self.save(data), "--bins", bins, *flags, "--verify")["result"]
        counts, edges = np.histogram(data, bins, limits)
        self.assertEqual(result["counts"], counts.tolist())
        self.assertEqual(result["edges"], edges.tolist())
        return result

    def test_hist_of_every_type_spans_the_samples(self):
        for dtype in self.dtypes:
            with self.subTest(dtype):
                self.check_hist(random_array(70001, dtype), 37)

    def test_hist_range_keeps_its_digits_and_may_exceed_the_type(self):
        self.check_hist(np.array([0, 7, 255, 255], "u1"), 256, (0, 256))
        self.check_hist(np.array([-(2**31), -1, 0, 2**31 - 1], "i4"), 4, (-(2**31), 2**31))
        self.check_hist(np.linspace(0.1, 0.9, 101), 100, (0.1, 0.9))
        self.check_hist(np.array([-0.3, -1e-9]), 3, (-0.5, -1e-9))

    def test_hist_reports_the_samples_in_no_bin(self):
        data = np.array([np.nan, -np.inf, -1, 0.5, 1, np.inf], "f4")
        result = self.check_hist(data, 4, (0, 1))
        self.assertEqual((result["below"], result["above"], result["nan"]), (2, 1, 1))

    def test_hist_of_empty_and_constant_data(self):
        self.check_hist(np.zeros(0), 4)
        self.check_hist(np.full(9, 3.0), 4)

    def test_hist_pools_files_and_splits_by_bins(self):
        data = random_array(9000, "u2") % 300
        files = self.save(data[:4001], "a.npy"), self.save(data[4001:], "b.npy")
        for split in ("input", "output"):
            counts = self.written("hist", *files, "--bins", "each", "--split", split)
            self.assert_same(counts, np.bincount(data).astype("u8"))

    def test_pad_and_unpad_of_every_type(self):
        for dtype in self.dtypes:
            with self.subTest(dtype):
                data = random_array((3, 71, 333), dtype)
                padded = self.written("pad", self.save(data), "--pad", 5, "--fill", 7, "--verify")
                self.assert_same(padded, np.pad(data, [(0, 0), (0, 0), (0, 5)], constant_values=7))
                self.assert_same(self.written("unpad", "out.npy", "--pad", 5, "--verify"), data)

    def test_pad_keeps_every_bit_of_the_fill(self):
        fills = [("i8", 2**53 + 3), ("u8", 2**64 - 1), ("f4", 0.1), ("f8", -np.inf), ("f8", -0.0)]
        for dtype, fill in fills:
            padded = self.written("pad", self.save(np.ones(1, dtype)), "--pad", 1, "--fill", fill)
            self.assert_same(padded, np.array([1, fill], dtype))

    def test_pad_of_empty_arrays_keeps_the_type(self):
        for shape in [(0, 3), (3, 0), (0,)]:
            padded = self.written("pad", self.save(np.zeros(shape, "i2")), "--pad", 2)
            self.assert_same(padded, np.zeros((*shape[:-1], shape[-1] + 2), "i2"))

    def test_pad_of_countless_empty_rows_ends(self):
        report = self.report("pad", "--rows", 2**50, "--cols", 0, "--pad", 0, "--verify")
        self.assertEqual(report["result"]["shape"], [2**50, 0])

    def test_pad_writes_c_order_and_little_endian(self):
        data = np.arange(12, dtype="i4").reshape(3, 4)
        padded = self.written("pad", self.save(np.asfortranarray(data.astype(">i4"))), "--pad", 3)
        self.assertTrue(padded.flags.c_contiguous)
        self.assert_same(padded, np.pad(data, [(0, 0), (0, 3)]))

    def test_compact_compares_by_value(self):
        data = np.tile(np.array([0.0, -0.0, 1e-45, np.nan, 2], "f4"), (100, 300))
        kept = self.written("compact", self.save(data), "--drop", 0, "--verify")
        self.assert_same(kept, data[data.view("u4") << 1 != 0])

    def test_reduce_gives_exact_values(self):
        for data, op, value in [
            (np.full(3000, 2**31 - 1, "i4"), "sum", 3000 * (2**31 - 1)),
            (np.array([2**24] + [1] * 4096, "f4"), "sum", 2**24 + 4096),
            (np.array([2**64 - 1, 5], "u8"), "max", 2**64 - 1),
            (np.array([-(2**63), 5], "i8"), "min", -(2**63)),
            (np.array([1, np.nan, 0]), "min", "nan"),
            (np.array([np.inf]), "min", "inf"),
            (np.array([-np.inf]), "max", "-inf"),
            (np.zeros(0), "sum", 0),
        ]:
            report = self.report("reduce", self.save(data), "--op", op, "--verify")
            self.assertEqual(report["result"]["value"], value)

    def test_reduce_pools_files_and_writes_one_value(self):
        files = self.save(np.array([1, 9], "u1"), "a.npy"), self.save(np.array([250], "u1"))
        self.assert_same(self.written("reduce", *files, "--op", "sum"), np.array(260, "u8"))
        self.assert_same(self.written("reduce", *files, "--op", "max"), np.array(250, "u1"))

    def test_vote_on_the_four_patterns_and_a_partial_group(self):
        for op, groups in [
            ("any", [0, 1, 1, 1, 0, 1]),
            ("all", [0, 0, 0, 1, 0, 0]),
            ("ballot", [0, 0xAAAAAAAA, 0x55555555, 0xFFFFFFFF, 0, 0b1010]),
        ]:
            for jit in [(), ("--jit",)]:
                report = self.report("vote", "--size", 164, "--op", op, *jit, "--verify")
                self.assertEqual(report["result"]["groups"], groups)

    def test_matmul_with_an_odd_inner_size_and_with_vectors(self):
        for dtype, left, right in [
            ("i4", (67, 33), (33, 19)),
            ("f4", (67, 33), (33, 19)),
            ("f8", (5, 33), (33,)),
            ("f8", (33,), (33, 5)),
            ("i4", (4, 0), (0, 3)),
        ]:
            a, b = (random_array(shape, "i1").astype(dtype) for shape in (left, right))
            product = self.written("matmul", self.save(a, "a.npy"), self.save(b), "--verify")
            self.assert_same(product, a @ b)

    def test_every_repetition_starts_from_the_input(self):
        for command in [
            ("pad", "--pad", 3, "--rows", 300),
            ("unpad", "--pad", 3, "--rows", 300),
            ("compact", "--drop", 0, "--size", 100000),
            ("hist", "--size", 300000),
            ("reduce", "--op", "sum", "--size", 300000),
            ("matmul", "--size", 65, "--dtype", "i32"),
        ]:
            again = self.written(*command, "--warmup", 2, "--reps", 3, "--verify")
            self.assert_same(again, self.written(*command))


class OnAnEmulatedDevice(Results):
    setting = EMULATED


class InEmulatedDeviceMemory(Results):
    setting = ("--device", "emulated", "--memory", "device")


class BadInput(Case):
    def test_hist(self):
        self.refused("finite", "hist", self.save(np.array([0, np.inf])), "-o", "out.npy")
        self.refused("range|edge", "hist", self.save(np.full(3, 1e300)))
        self.refused("range|edge", "hist", "--range", 2, 1)
        self.refused("--range.*finite", "hist", "--range", 0, "inf")
        self.refused("integer", "hist", "--dtype", "f32", "--bins", "each")
        self.refused("mixed types", "hist", "in.npy", self.save(np.zeros(3, "u1"), "b.npy"))
        self.refused("absent.npy", "hist", "absent.npy")

    def test_pad(self):
        name = self.save(np.zeros((2, 3), "u1"))
        for fill in [2.75, 256, -1, "nan", "red"]:
            self.refused("--fill", "pad", name, "--pad", 1, "--fill", fill, "-o", "out.npy")
        self.refused("--pad is required", "pad", name)
        self.refused("3 columns", "unpad", name, "--pad", 4)
        self.refused("overflow", "pad", name, "--pad", 2**64 - 1)
        self.refused("overflow", "pad", name, "--pad", 2**63)
        self.refused("memory", "pad", name, "--pad", 2**50)
        self.refused("1 input file", "pad", name, name, "--pad", 1)
        self.refused("no axis", "pad", self.save(np.array(1)), "--pad", 1)

    def test_the_others(self):
        self.refused("empty", "reduce", self.save(np.zeros(0)), "--op", "min")
        self.refused("sum", "reduce", self.save(np.full(3, 2**62)), "--op", "sum", "-o", "out.npy")
        self.refused("--drop", "compact", "in.npy", "--drop", 0.5)
        self.refused("2 input files", "matmul", "in.npy")
        self.refused("i32, f32 or f64", "matmul", "in.npy", "in.npy")
        self.refused("inner", "matmul", self.save(np.zeros((2, 3))), "in.npy")
        self.refused("mixed types", "matmul", "in.npy", self.save(np.zeros((3, 2), "f4"), "b.npy"))


class Files(Case):
    def test_raw(self):
        data = random_array((5, 7), "u2")
        Path("in.raw").write_bytes(b"abc" + data.astype(">u2").tobytes())
        flags = "--dtype", "u16", "--endian", "big", "--offset", 3, "--rows", 5, "--cols", 7
        self.assert_same(self.written("pad", "in.raw", "--pad", 0, *flags), data)

    def test_more_files_than_the_soft_limit_on_open_ones(self):
        def limit():
            _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard))

        files = [self.save(np.array([i]), f"{i}.npy") for i in range(100)]
        run = self.yoke("reduce", "--op", "sum", *files, preexec_fn=limit)
        self.assertIn(b"sum = 4950", run.stdout)

    def test_a_colour_image_is_padded_by_whole_pixels(self):
        image = random_array((4, 5, 3), "u1")
        Path("in.png").write_bytes(colour_png(image))
        padded = self.written("pad", "in.png", "--pad", 2, "--verify")
        self.assert_same(padded, np.pad(image, [(0, 0), (0, 2), (0, 0)]))
        self.assert_same(self.written("unpad", "in.png", "--pad", 2), image[:, :3])

    def test_a_stack_is_pooled_or_needs_a_page(self):
        Path("in.tif").write_bytes(tiff_stack([b"\1\2", b"\3\4"]))
        self.assertEqual(self.report("reduce", "in.tif", "--op", "sum")["result"]["value"], 10)
        self.refused("--page", "pad", "in.tif", "--pad", 1)
        padded = self.written("pad", "in.tif", "--pad", 1, "--page", 1)
        self.assertEqual(padded.tolist(), [[3, 4, 0]])

    def test_text_in_and_a_histogram_out(self):
        Path("in.csv").write_bytes(b"\xef\xbb\xbf0.5,1\r\n1.5,2\r\n")
        self.yoke("hist", "in.csv", "--bins", 2, "--range", 0, 2, "-o", "out.csv")
        self.assertEqual(Path("out.csv").read_text().splitlines()[0], "lo,hi,count")
        table = np.loadtxt("out.csv", delimiter=",", skiprows=1)
        self.assertEqual(table.tolist(), [[0, 1, 1], [1, 2, 3]])


def colour_png(image):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", image.shape[1], image.shape[0], 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in image))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


def tiff_stack(rows):
    """A page for each row of bytes."""
    file = b"II*\0"
    for row in rows:
        start = len(file) + 4
        tags = {256: len(row), 257: 1, 258: 8, 262: 1, 273: start, 279: len(row)}
        file += struct.pack("<I", start + len(row)) + row + struct.pack("<H", len(tags))
        file += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return file + bytes(4)


if __name__ == "__main__":
    unittest.main()

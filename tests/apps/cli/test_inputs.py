"""Files with something in them that is not data, or with data that is easily missed."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import struct
import subprocess
import tarfile
import unittest
import wave
import zlib
from pathlib import Path

import numpy as np
from harness import EMULATED, Case, command_line, random_array

SUM = ("reduce", "--op", "sum")


FIELD_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 7: 1, 12: 8}


def field(value):
    """The type and the bytes of a TIFF field: text, bytes, doubles or longs."""
    if isinstance(value, str):
        return 2, value.encode() + b"\0"
    if isinstance(value, bytes):
        return 1, value
    kind, code = (12, "d") if isinstance(value[0], float) else (4, "I")
    return kind, struct.pack(f"<{len(value)}{code}", *value)


def png(*chunks, row=b"\7", width=1, bits=8, colour=0):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, 1, bits, colour, 0, 0, 0)
    parts = [header, *chunks, b"IDAT" + zlib.compress(b"\0" + row), b"IEND"]
    body = b"".join(
        struct.pack(">I", len(part) - 4) + part + struct.pack(">I", zlib.crc32(part))
        for part in parts
    )
    Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    return "in.png"


class Image:
    """A TIFF directory with a strip for each row. A row in `absent` is not written."""

    def __init__(self, array, tags=(), children=(), absent=(), encode=bytes):
        self.array, self.tags, self.children = np.asarray(array), dict(tags), children
        self.absent, self.encode = absent, encode

    def append_to(self, data):
        """Gives the directory's offset. Its link to the next is the last four bytes."""
        rows, cols = self.array.shape[:2]
        offsets, sizes = [], []
        for index, row in enumerate(self.array):
            strip = b"" if index in self.absent else self.encode(row.tobytes())
            offsets.append(len(data) if strip else 0)
            sizes.append(len(strip))
            data += strip + bytes(len(strip) % 2)
        tags = {256: [cols], 257: [rows], 258: [self.array.itemsize * 8], 262: [1], 273: offsets}
        tags |= {277: [self.array.size // rows // cols], 278: [1], 279: sizes}
        tags |= {339: [1 + "uif".index(self.array.dtype.kind)], **self.tags}
        if self.children:
            tags[330] = [child.append_to(data) for child in self.children]
        entries = b""
        for tag, value in sorted(tags.items()):
            kind, body = field(value)
            entries += struct.pack("<HHI", tag, kind, len(body) // FIELD_BYTES[kind])
            entries += body.ljust(4, b"\0") if len(body) <= 4 else struct.pack("<I", len(data))
            data += body + bytes(len(body) % 2)
        offset = len(data)
        data += struct.pack("<H", len(tags)) + entries + bytes(4)
        return offset


def tiff(*images):
    data, link = bytearray(b"II*\0\0\0\0\0"), 4
    for image in images:
        struct.pack_into("<I", data, link, image.append_to(data))
        link = len(data) - 4
    Path("in.tif").write_bytes(data)
    return "in.tif"


def table(text):
    Path("in.txt").write_text(text, "utf-8")
    return "in.txt"


class Inputs(Case):
    def total(self, *args):
        return self.report(*SUM, *args)["result"]["value"]

    def notes(self, *args):
        return self.yoke(*SUM, *args).stderr.decode()


class Nodata(Inputs):
    def test_a_declared_value_is_left_out_with_a_note_unless_overridden(self):
        name = tiff(Image(np.int16([[1, -9999, 4], [-9999, 2, 4]]), {42113: "-9999"}))
        result = self.report("hist", name, "--bins", 3, "--verify")["result"]
        self.assertEqual((result["counts"], result["edges"]), ([1, 1, 2], [1, 2, 3, 4]))
        self.assertEqual(result["ignored"], 2)
        self.assertRegex(self.notes(name), "nodata value -9999.*2 of its samples")
        self.assertEqual(self.total(name, "--nodata", "none"), 11 - 2 * 9999)
        self.assertEqual(self.total(name, "--nodata", 4), 3)
        self.assertEqual(self.notes(name, "--nodata", 4), "")
        self.assertIn(b"as stored", self.yoke("pad", name, "--pad", 1).stderr)
        self.refused("takes no --nodata", "pad", name, "--pad", 1, "--nodata", 4)
        self.refused("a number or none", *SUM, name, "--nodata", "x")

    def test_a_command_that_cannot_leave_it_out_refuses_it_where_it_is_present(self):
        name = tiff(Image(np.float32([[1, -9], [0, 2]]), {42113: "-9"}))
        self.refused("1 of its samples are marked.*--nodata none", "matmul", name, name)
        product = self.written("matmul", name, name, "--nodata", "none")
        self.assertEqual(product.tolist(), [[1, -27], [0, 4]])
        tiff(Image(np.float32([[1, 3], [0, 2]]), {42113: "-9"}))
        self.assertEqual(self.written("matmul", name, name).tolist(), [[1, 9], [0, 4]])
        self.refused("are missing", "vote", table("0\nNA\n"), "--op", "any")
        self.assertEqual(self.written("compact", "in.txt", "--drop", "nan").tolist(), [0])

    def test_nan_a_rounded_extreme_and_a_value_that_no_sample_can_be(self):
        lowest = np.finfo("f4").min
        for value, declared in (np.nan, "nan"), (lowest, "-3.40282e+38"), (0.1, " 0.1"):
            self.assertEqual(
                self.total(tiff(Image(np.float32([[value, 2]]), {42113: declared}))), 2
            )
        self.assertEqual(self.total(tiff(Image(np.uint8([[241, 2]]), {42113: "-9999"}))), 243)

    def test_the_tag_is_read_and_matched_as_by_gdal(self):
        for dtype, value, declared in (
            ("f4", -9999.5, "-9999,5"),
            ("i2", -9999, "-9999,0"),
            ("i2", -7, "-7.5"),
            *(("f4", np.nan, text) for text in ("1.#QNAN", "-1.#IND00", "1.#SNAN", "-nan(ind)")),
            ("f4", -np.inf, "-1.#INF"),
            ("f8", np.finfo("f8").min, "-1.79769313486232e+308"),
            ("f8", np.inf, "1.#INF00"),
            ("f8", np.float32(-9999.9), "-9999.9"),
            ("f4", np.finfo("f4").min, "-3.4e+38"),
        ):
            name = tiff(Image(np.array([[value, 2]], dtype), {42113: declared}))
            self.assertEqual(self.total(name), 2, declared)
        self.assertEqual(self.total(tiff(Image(np.float64([[8.0001]]), {42113: "8"}))), 8.0001)
        self.assertEqual(self.total("in.tif", "--nodata", 8.000101), 8.0001)
        self.refused("is not a number", *SUM, tiff(Image(np.uint8([[0, 2]]), {42113: "x"})))
        self.assertEqual(self.total("in.tif", "--nodata", "none"), 2)

    def test_nodata_values_mark_a_pixel_only_where_every_band_matches(self):
        items = '<GDALMetadata><Item name="NODATA_VALUES">1 2 3</Item></GDALMetadata>'
        name = tiff(Image(np.uint8([[[1, 2, 3], [1, 2, 4]]]), {42112: items}))
        result = self.report(*SUM, name)["result"]
        self.assertEqual((result["value"], result["ignored"]), (7, 3))

    def test_nan_is_left_out_along_with_a_value(self):
        values = np.float32([[np.nan, -1, 2]])
        for more in (), ("--nodata", "nan"):
            self.assertEqual(self.total(tiff(Image(values, {42113: "-1"})), *more), 2)
        self.assertEqual(self.total(self.save(values), "--nodata", -1), 2)

    def test_nodata_in_a_file_beside_the_image_is_not_passed_over(self):
        name = tiff(Image(np.uint8([[9, 2]])))
        Path("in.tif.aux.xml").write_text("<PAMDataset><NoDataValue>9</NoDataValue></PAMDataset>")
        self.refused("aux.xml file beside it", *SUM, name)
        self.assertEqual(self.total(name, "--nodata", 9), 2)
        self.assertEqual(self.total(tiff(Image(np.uint8([[9, 2]]), {42113: "9"}))), 2)

    def test_missing_cells_are_left_out_and_keep_the_others_in_their_columns(self):
        name = table("a,b\n1,\nNA,2\n1,2\n")
        result = self.report("hist", name, "--per", "column", "--bins", 2, "--verify")["result"]
        self.assertEqual((result["counts"], result["ignored"]), ([[2, 0], [0, 2]], 2))
        result = self.report(*SUM, name, "--nodata", 2, "--stream")["result"]
        self.assertEqual((result["value"], result["ignored"]), (2, 4))

    def test_a_mask_covers_every_channel_and_not_the_next_page(self):
        image = Image(np.arange(12, dtype="u1").reshape(2, 2, 3))
        mask = Image(np.uint8([[255, 0], [0, 1]]), {254: [4]})
        overview = Image(np.zeros((1, 1), "u1"), {254: [5]})
        self.assertEqual(self.total(tiff(image, mask, overview, image)), 33 + 66)
        self.assertEqual(self.total("in.tif", "--page", 0), 33)

    def test_a_large_file_gives_one_result_loaded_streamed_and_shared(self):
        values = random_array(9_000_000, "u1")
        for more in (), ("--stream",), ("--stream", *EMULATED):
            result = self.report(*SUM, self.save(values), "--nodata", 7, "--verify", *more)[
                "result"
            ]
            self.assertEqual(result["value"], values[values != 7].sum())
            self.assertEqual(result["ignored"], (values == 7).sum())

    def test_nothing_but_nodata(self):
        self.assertEqual(self.total(self.save(np.zeros(5)), "--nodata", 0), 0)
        self.refused("has no min", "reduce", "in.npy", "--op", "min", "--nodata", 0)

    def test_grids_and_comments_declare_it_too(self):
        esri = "NCOLS 2\nNROWS 2\nXLLCENTER 5\nYLLCENTER 5\nCELLSIZE 1\nNODATA_VALUE -1\n"
        for top in esri, "# nodata = -1\n":
            self.assertEqual(self.total(table(top + "1 2\n-1 4\n")), 7)


class Images(Inputs):
    FULL, HALF = np.ones((8, 12), "u1"), np.ones((4, 6), "u1")

    def test_the_image_is_found_among_subifds(self):
        for flags in {254: [1]}, {}:
            self.assertEqual(self.total(tiff(Image(self.HALF, flags, [Image(self.FULL)]))), 96)
            self.assertEqual(self.total(tiff(Image(self.FULL, {}, [Image(self.HALF, flags)]))), 96)

    def test_unflagged_levels_are_left_out_of_a_slide_and_otherwise_in_doubt(self):
        label = Image(np.ones((3, 3), "u2"))
        self.assertEqual(
            self.total(tiff(Image(self.FULL, {270: "Aperio"}), Image(self.HALF), label)), 96
        )
        self.refused("pyramid.*--page 1", *SUM, tiff(Image(self.HALF), Image(self.FULL)))
        self.assertEqual([self.total("in.tif", "--page", page) for page in (1, "all")], [96, 120])

    def test_a_predictor_is_undone_under_packbits(self):
        values = random_array((3, 5, 2), "u2")
        steps = np.diff(values, axis=1, prepend=np.zeros((3, 1, 2), "u2"))
        image = Image(
            steps, {259: [32773], 317: [2]}, encode=lambda row: bytes([len(row) - 1]) + row
        )
        self.assertEqual(self.total(tiff(image)), values.sum())
        image.tags[317] = [3]
        self.refused("predictor 3", *SUM, tiff(image))

    def test_unwritten_strips_are_nodata_or_zero(self):
        self.assertEqual(self.total(tiff(Image(self.FULL, absent={0, 5}))), 72)
        self.assertIn("2 strips or tiles were never written", self.notes("in.tif"))
        result = self.report(*SUM, tiff(Image(self.FULL, {42113: "9"}, absent={0, 5})))["result"]
        self.assertEqual((result["value"], result["ignored"]), (72, 24))
        # These are not marked as unwritten, but missing from the list.
        self.refused("truncated: strip 8", *SUM, tiff(Image(self.FULL, {257: [10]})))

    def test_a_twelve_bit_jpeg_is_read_or_blamed_on_libtiff(self):
        def segment(marker, body):
            return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

        # One flat block. Each Huffman table has a single code, for 0.
        codes = bytes([1] + [0] * 16)
        jpeg = (
            b"\xff\xd8"
            + segment(0xDB, bytes([0] + [1] * 64))
            + segment(0xC1, struct.pack(">BHHB3B", 12, 1, 8, 1, 1, 0x11, 0))
            + segment(0xC4, b"\x00" + codes + b"\x10" + codes)
            + segment(0xDA, bytes([1, 1, 0, 0, 63, 0]))
            + b"\x3f\xff\xd9"
        )
        name = tiff(Image(np.zeros((1, 8), "u2"), {258: [12], 259: [7]}, encode=lambda _: jpeg))
        try:
            self.assertEqual(self.total(name), 8 * 2048)
        except AssertionError:
            self.refused("this libtiff cannot decode", *SUM, name)

    def test_a_palettes_indices_are_not_taken_for_values(self):
        name = png(b"PLTEabcdef", row=b"\1", colour=3)
        self.refused("indices into a palette", "reduce", name, "--op", "max")
        self.assertEqual(self.total(name, "--nodata", "none"), 1)
        self.assertIn(b"indices into a palette", self.yoke("hist", name).stderr)
        self.assertNotIn(b"not colours", self.yoke("hist", name, "--per", "channel").stderr)

    def test_an_animated_png_needs_a_page(self):
        control = b"fcTL" + bytes(26)
        self.assertEqual(self.total(png(b"acTL" + struct.pack(">II", 1, 0), control)), 7)
        self.refused("animated PNG of 3", *SUM, png(b"acTL" + struct.pack(">II", 3, 0), control))
        self.assertEqual(self.total("in.png", "--page", 0), 7)


class Tables(Inputs):
    def test_an_index_is_left_out_with_a_note(self):
        for text in (
            ",a,b\n0,1,2\n1,3,4\n",
            "Unnamed: 0,a,b\n0,1,2\n1,3,4\n",
            ",0,1\n0,1,2\n1,3,4\n",
            ",0\n0,3\n1,7\n",
            ",,a\n5,5,3\n6,6,7\n",
            '"";"a";"b"\n"x y";1,5;2\n"z";2,5;4\n',
            '"a" "b"\n"7" 1 2\n"9" 3 4\n',
            "a b\nnorth 1 2\nsouth 3 4\n",
            "\ta\n2024-01-01\t3\n2024-01-02\t7\n",
        ):
            self.assertEqual(self.total(table(text)), 10, text)
            self.assertIn("row index", self.notes("in.txt"))
        self.assertEqual(self.total(table(",a\n5,3\n6,7\n"), "--skip-rows", 1), 10)
        self.assertEqual(self.total("in.txt", "--columns", "1,2"), 21)

    def test_what_may_be_an_index_is_not_counted_in_silence(self):
        self.refused("index.*--columns 2,3", *SUM, table("a b\n1 5 6\n2 7 8\n"))
        self.assertEqual(self.total("in.txt", "--columns", "b"), 14)
        self.refused("index", *SUM, table("a,b\n3,5,6\n8,7,8\n"))
        self.assertEqual(self.notes(table("Two words\n\n4 5 6\n9 7 8\n")), "")

    def test_the_advice_for_labels_leads_to_the_result(self):
        name = table("Harvest\nplot,day,kg\nfar north,2024-05-01,4.5\nsouth,2024-05-02,2\n")
        for more in (), ("--skip-rows", 2):
            self.refused("row 3, column 1.*--columns 3$", *SUM, name, *more)
            for columns in 3, "kg":
                self.assertEqual(self.total(name, "--columns", columns, *more), 6.5)

    def test_what_may_be_a_total_is_refused(self):
        for rows in (
            "a,5\nTotal,7\nb,1",
            "BP,0\nShell,5\nTotal,5",
            "a,1\nb,2\nAll,1.5",
            "a,1.004\nb,2.004\nTotal sales,3.01\nMean,1.5",
            *(f"a,1\nb,2\n{label},3" for label in ("SUM:", "All", "")),
        ):
            self.refused("may be a total", *SUM, table("k,v\n" + rows), "--columns", "v")
        for rows in "a,1\nb,2\nSummer,3", "All,1\nb,1\n,4", "a,1\nb,1\nTotal Recall,4":
            self.assertEqual(self.total(table("k,v\n" + rows), "--columns", "v"), 6)

    def test_a_label_that_starts_as_a_comment_does_is_not_passed_over(self):
        for rows in "#f00,3\nred,1", "red,1\n#000,3\nblue,4", "red,1\n# of items,3":
            self.refused("comment or data", *SUM, table("c,v\n" + rows), "--columns", "v")
        for rows in 'red,1\n# so far, so good\n"#f00",3', "1,1\n#2,9\n3,3":
            self.assertEqual(self.total(table("c,v\n" + rows), "--columns", "v"), 4)

    def test_columns_come_in_the_order_given(self):
        for text in "a,b,c\n1,2,3\n4,,6\n", "# a b c\n1 2 3\n4 x 6 # late\n":
            got = self.written("pad", table(text), "--pad", 0, "--columns", "c,1")
            self.assertEqual(got.tolist(), [[3, 1], [6, 4]])
        self.assertEqual(self.total(table("land,2020,2021\nx,1,2\n"), "--columns", 2021), 2)
        self.refused("header or data", *SUM, "in.txt", "--columns", 3)
        self.refused('no header names.*"land"', *SUM, "in.txt", "--columns", "sea")
        self.refused("1 to 3", *SUM, "in.txt", "--columns", 4)
        self.refused("several columns named", *SUM, table("a,a\n1,2\n"), "--columns", "a")
        self.refused("ragged", *SUM, table("x 1 5\nfar y 3 4\n"), "--columns", 3)
        result = self.report(*SUM, table("k,v\nx,\ny,2\n"), "--columns", "v")["result"]
        self.assertEqual((result["value"], result["ignored"]), (2, 1))
        self.refused("for tables", *SUM, self.save(np.ones(2)), "--columns", 1)

    def test_no_row_of_data_is_taken_for_a_header_or_a_blank(self):
        for row, text in (
            (2, "a,b,c\nx,,7\n1,2,3\n"),
            (1, " 1.5-312.6\n 2.5 -61.5\n"),
            (1, " 1.5******\n 2.5 -61.5\n"),
        ):
            self.refused(f"row {row}\\b", *SUM, table(text))

    def test_spaces_between_thousands(self):
        self.assertEqual(self.total(table("1 250,5;2\n3;4\n")), 1259.5)
        self.assertEqual(self.total(table("1 250\n3 400\n")), 654)
        for text in "n\n1 250\n3 400\n", "1 050\n3 600\n", "650\n4 000\n", "a\tb\n1 250\t3 400\n":
            self.refused("thousands", *SUM, table(text))
            self.assertEqual(self.total("in.txt", "--decimal", "."), 4650)
        self.assertEqual(self.total(table("n\n1 250\n3 400\n"), "--columns", "1,2"), 654)

    def test_only_a_comment_after_a_number_is_cut_off(self):
        self.assertEqual(self.total(table("Run #,x\n1,2 # odd, this\n3,4\n")), 10)
        self.assertEqual(self.total(table("1 2\n3 #N/A\n")), 6)


class Containers(Inputs):
    def test_each_is_named_whatever_it_is_called_and_can_be_forced(self):
        files = {name: io.BytesIO() for name in ("ZIP", "tar", "WAV")}
        np.savez(files["ZIP"], np.ones(3))
        with tarfile.open(fileobj=files["tar"], mode="w") as archive:
            archive.addfile(tarfile.TarInfo("empty"))
        with wave.open(files["WAV"], "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
        for what, data in {
            **{name: file.getvalue() for name, file in files.items()},
            "gzip": gzip.compress(b"1\n"),
            "bzip2": bz2.compress(b"1\n"),
            "xz": lzma.compress(b"1\n"),
            "pickle": pickle.dumps([1.5], 4),
            "HDF5": b"\x89HDF\r\n\x1a\n",
            "FITS": b"SIMPLE  =                    T".ljust(2880),
            "NIfTI": bytes(344) + b"n+1\0",
            "DICOM": bytes(128) + b"DICM",
            "JPEG": b"\xff\xd8\xff\xe0",
            "Matrix Market": b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n",
        }.items():
            for name in "data", "data.bin":
                Path(name).write_bytes(data)
                self.refused(f"{what}.*--format", *SUM, name, "--dtype", "u8")
            self.refused(what, *SUM, "data")
            self.assertEqual(self.total("data", "--dtype", "u8", "--format", "raw"), sum(data))
        self.assertEqual(self.total("data.bin", "--dtype", "u8", "--offset", 2), sum(data[2:]))
        self.assertEqual(self.total(table("PAR1,GRIB\n1,2\n")), 3)

    def test_a_second_array_in_a_npy_gets_a_note(self):
        with Path("two.npy").open("wb") as file:
            np.save(file, np.ones(3))
            np.save(file, np.ones(3))
        self.assertIn("more arrays", self.notes("two.npy"))


class Halves(Inputs):
    def test_the_edges_and_counts_are_numpys(self):
        for scale, bins, ends in (
            (1, 10, None),
            (300, 37, None),
            (1e-3, 7, None),
            (1, 30, (-1.1, 2.3)),
            (1, 2, (0, 1 + 2**-11 + 2**-40)),
        ):
            values = (random_array(20_000, "f4") * scale).astype("f2")
            counts, edges = np.histogram(values, bins, ends)
            more = ("--range", *ends) if ends else ()
            result = self.report("hist", self.save(values), "--bins", bins, "--verify", *more)[
                "result"
            ]
            self.assertEqual(result["edges"], edges.tolist())
            self.assertEqual(result["counts"], np.histogram(values, edges)[0].tolist())
            self.assertEqual(sum(result["counts"]), counts.sum())

    def test_more_bins_than_f16_can_bound_still_work(self):
        result = self.report("hist", self.save(np.float16([1, 2])), "--bins", 4096)["result"]
        self.assertEqual(result["edges"][1], 1 + 1 / 4096)


class StandardStreams(Inputs):
    def test_a_dash_is_the_standard_input_or_output(self):
        with Path(table("1 2\n3 4\n")).open("rb") as file:
            for source in {"stdin": file}, {"input": b"1 2\n3 4\n"}:
                run = self.yoke("pad", "-", "--pad", 1, "-o", "-", **source)
                self.assertEqual(np.load(io.BytesIO(run.stdout)).tolist(), [[1, 2, 0], [3, 4, 0]])
            self.refused("would overwrite", *SUM, "-", "--stats", "in.txt", stdin=file)
        self.refused("both write", "pad", "in.txt", "--pad", 1, "-o", "-", "--json")

    def test_with_no_file_and_no_size_a_pipe_or_a_redirected_file_is_read(self):
        with Path(table("1 2\n3 4\n")).open("rb") as file:
            for source in {"stdin": file}, {"input": b"1 2\n3 4\n"}:
                self.assertIn(b"sum = 10\n", self.yoke(*SUM, **source).stdout)
            self.refused("would overwrite", *SUM, "--stats", "in.txt", stdin=file)
        self.assertIn(b"sum = 2\n", self.yoke(*SUM, "--columns", "b", input=b"a,b\n1,2\n").stdout)
        self.refused("standard input is empty", *SUM, input=b"")
        self.refused("several files", "matmul", input=b"1\n")
        run = self.yoke(*SUM, "--size", 9, "--json", input=b"1\n")
        self.assertIn("seeded", json.loads(run.stdout)["inputs"][0])

    def test_a_wait_for_the_pipe_is_explained(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command_line(SUM), env=self.environment(), **pipes) as process:
            self.assertIn(b"waiting for the standard input", process.stderr.readline())
            self.assertIn(b"sum = 5\n", process.communicate(b"5\n")[0])


if __name__ == "__main__":
    unittest.main()

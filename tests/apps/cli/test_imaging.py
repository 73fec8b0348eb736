"""Histograms with a selection, padding on any axes, and images as output."""

import struct
import unittest
from itertools import permutations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from harness import EMULATED, Case, random_array
from test_inputs import FIELD_BYTES, Image, png, table, tiff

MODES = "constant", "edge", "reflect", "symmetric", "wrap"


def counts_of(groups, edges):
    return [np.histogram(group, edges)[0].tolist() for group in groups]


def directories(name):
    """The fields of each directory of a little-endian classic TIFF: text, bytes or numbers."""
    raw, found = Path(name).read_bytes(), []
    (at,) = struct.unpack_from("<I", raw, 4)
    while at:
        (count,) = struct.unpack_from("<H", raw, at)
        found.append({})
        for entry in range(at + 2, at + 2 + 12 * count, 12):
            tag, kind, length, offset = struct.unpack_from("<HHII", raw, entry)
            size = length * FIELD_BYTES[kind]
            body = raw[entry + 8 if size <= 4 else offset :][:size]
            code = {3: "u2", 4: "u4", 12: "f8"}.get(kind)
            text = body[:-1].decode() if kind == 2 else body
            found[-1][tag] = np.frombuffer(body, code).tolist() if code else text
        (at,) = struct.unpack_from("<I", raw, at + 2 + 12 * count)
    return found


def ome(order, sizes, inside="<TiffData/>"):
    lengths = " ".join(f'Size{axis}="{size}"' for axis, size in sizes.items())
    pixels = f'<Pixels DimensionOrder="XY{order}" SizeX="5" SizeY="4" {lengths}>{inside}</Pixels>'
    return f'<?xml version="1.0"?><OME xmlns="urn:ome" UUID="urn:1"><Image>{pixels}</Image></OME>'


def stack_of(planes, description):
    first, *others = planes.reshape(-1, 4, 5)
    return tiff(Image(first, {270: description}), *map(Image, others))


class Selections(Case):
    setting = ("--verify",)

    def result(self, *args):
        return self.report("hist", *args)["result"]

    def test_given_edges_and_log_bins(self):
        samples = np.abs(random_array(50_000, "f4"))
        result = self.result(self.save(samples), "--edges", "-inf, 0.1,0.7,0.7,2")
        self.assertEqual([result["counts"]], counts_of([samples], [-np.inf, 0.1, 0.7, 0.7, 2]))
        result = self.result("in.npy", "--log", "--bins", 7)
        edges = np.geomspace(float(samples.min()), float(samples.max()), 8)
        np.testing.assert_allclose(result["edges"], edges, 1e-14)
        self.assertEqual([result["counts"]], counts_of([samples], result["edges"]))

    def test_a_sample_on_a_log_edge_is_in_the_bin_above(self):
        result = self.result(self.save(2 ** np.arange(13)), "--log", "--bins", 12)
        self.assertEqual(result["counts"], [1] * 11 + [2])
        self.assertEqual(result["edges"], [2**power for power in range(13)])

    def test_64_bit_edges_and_percentiles_keep_every_digit(self):
        first = 1_700_000_000_000_000_001
        name = self.save((first + np.arange(100)).reshape(2, 50))
        result = self.result(name, "--edges", f"-inf,{first + 30}.0,1.700000000000000099e18")
        self.assertEqual(result["edges"], ["-inf", first + 30, first + 98])
        self.assertEqual((result["counts"], result["above"]), ([30, 69], 1))
        result = self.result(name, "--bins", 2, "--range", first + 1, first + 11)
        self.assertEqual((result["counts"], result["below"]), ([5, 6], 1))
        mask = "--mask", self.save(np.uint8([1, 0]), "mask.npy")
        result = self.result(name, *mask, "--per", "row", "--bins", 2, "--percentiles", 100)
        self.assertEqual(result["edges"], [first, first + 25, first + 49])
        self.assertEqual(result["percentiles"], [[first + 49], ["nan"]])
        self.assertIn(
            b"%d .. %d" % (first, first + 50), self.yoke("hist", name, "--bins", 2).stdout
        )
        self.yoke("hist", name, "--edges", f"0.5,{first},inf", "-o", "out.csv")
        self.assertEqual(
            Path("out.csv").read_text(), f"lo,hi,count\n0.5,{first},0\n{first},inf,100\n"
        )
        self.refused(f"the edge {first}.5", "hist", name, "--edges", f"0,{first}.5")

    def test_each_channel_page_row_and_column_of_a_stack(self):
        stack = random_array((5, 40, 70, 3), "u1")
        name = tiff(*map(Image, stack))
        for per, axis in ("page", 0), ("row", 1), ("column", 2), ("channel", 3):
            result = self.result(name, "--per", per, "--bins", 9, "--percentiles", "0,37.5")
            groups = np.moveaxis(stack, axis, 0)
            self.assertEqual(result["counts"], counts_of(groups, result["edges"]), per)
            want = [np.percentile(one, [0, 37.5], method="inverted_cdf") for one in groups]
            self.assertEqual(result["percentiles"], np.array(want).tolist())

    def test_channels_that_are_pages_in_any_order(self):
        sizes = {"C": 3, "Z": 2, "T": 4}
        described = [(order, ome(order, sizes)) for order in map("".join, permutations("CZT"))]
        planes = "".join(
            f'<TiffData IFD="{page}" FirstC="{page // 8}" FirstT="{page % 4}" '
            f'FirstZ="{page // 4 % 2}"/>'
            for page in range(24)
        )
        described += [
            ("TZC", ome("CZT", sizes, planes)),
            ("CZT", "ImageJ=1.54\nimages=24\nchannels=3\nslices=2\nframes=4\n"),
            ("ZCT", '{"shape": [4, 3, 2, 4, 5], "axes": "TCZYX"}'),
        ]
        for order, description in described:
            stack = random_array((*(sizes[axis] for axis in order[::-1]), 4, 5), "u1")
            result = self.result(stack_of(stack, description), "--per", "channel", "--bins", 9)
            channels = np.moveaxis(stack, order[::-1].index("C"), 0)
            self.assertEqual(result["counts"], counts_of(channels, result["edges"]), description)
        unplaced = stack_of(stack, ome("CZT", {"C": 2}))
        self.refused("does not give each page", "hist", unplaced, "--per", "channel")

    def test_the_channels_of_a_palette_are_its_colours(self):
        colours = np.uint8([[0, 10, 20], [30, 200, 255]])
        ramps = (np.pad(colours.T.astype(int), [(0, 0), (0, 254)]) * 257).ravel().tolist()
        image = Image(np.uint8([[0, 1, 1]]), {262: [3], 320: ramps})
        flags = "--per", "channel", "--bins", 256, "--range", 0, 256
        indexed = png(b"PLTE" + colours.tobytes(), row=b"\x60", width=3, bits=1, colour=3)
        for name in indexed, tiff(image):
            result = self.result(name, *flags)
            self.assertEqual(result["counts"], counts_of(colours[[0, 1, 1]].T, range(257)))
        image.tags[42113] = "0"
        result = self.result(tiff(image), *flags)
        self.assertEqual(result["counts"], counts_of(colours[[1, 1]].T, range(257)))
        self.assertEqual(result["ignored"], 3)

    def test_a_page_that_was_picked_is_not_called_page_0(self):
        name = tiff(*map(Image, random_array((3, 4, 5), "u1")))
        flags = "hist", name, "--per", "page", "--percentiles", 50
        self.assertEqual(self.yoke(*flags).stdout.count(b"page 0"), 2)
        self.assertNotIn(b"page 0", self.yoke(*flags, "--page", 2).stdout)

    def test_pages_and_files_of_different_sizes(self):
        pages = [random_array(shape, "i2") for shape in [(3, 4), (300, 200), (1, 1)]]
        files = [self.save(page, f"{index}.npy") for index, page in enumerate(pages)]
        for inputs in files, [tiff(*map(Image, pages))]:
            result = self.result(*inputs, "--per", "page", "--bins", 5)
            self.assertEqual(result["counts"], counts_of(pages, result["edges"]))

    def test_weights_and_a_mask_in_any_order_of_storage(self):
        samples = random_array((300, 500), "f8")
        weights = np.random.default_rng(3).normal(size=samples.shape)
        mask = weights.T.reshape(samples.shape) > 0
        samples[~mask] = np.nan
        want, edges = np.histogram(samples[mask], 20, weights=weights[mask])
        for orders in "CCC", "FCF", "CFC":
            arrays = zip((samples, weights, mask), orders, "swm", strict=True)
            s, w, m = (self.save(np.asarray(a, order=o), f"{n}.npy") for a, o, n in arrays)
            result = self.result(s, "--weights", w, "--mask", m, "--bins", 20)
            self.assertEqual(result["edges"], edges.tolist())
            np.testing.assert_allclose(result["counts"], want, atol=1e-9)

    def test_one_mask_covers_every_channel_and_page(self):
        stack = random_array((2, 30, 50, 3), "u1")
        mask = random_array((30, 50), "f4").clip(0)
        flags = "--mask", self.save(mask, "mask.npy"), "--per", "channel"
        result = self.result(tiff(*map(Image, stack)), *flags)
        channels = np.moveaxis(stack[:, mask != 0], -1, 0)
        self.assertEqual(result["counts"], counts_of(channels, result["edges"]))

    def test_a_mask_of_a_cube_is_an_image_and_one_of_other_axes_is_remarked_on(self):
        cube, mask = random_array((6, 6, 6), "u1"), np.tri(6, dtype="u1")
        result = self.result(tiff(*map(Image, cube)), "--mask", self.save(mask))
        self.assertEqual([result["counts"]], counts_of([cube[:, mask != 0]], result["edges"]))
        said = self.yoke("hist", tiff(*map(Image, cube[:, :5])), "--mask", self.save(mask[:, :5]))
        self.assertIn(b"not the 5x6 of an image", said.stderr)

    def test_nodata_in_weights_or_a_mask_leaves_the_sample_out(self):
        name = tiff(Image(np.int16([[3, -9999], [-9999, 2]]), {42113: "-9999"}))
        samples = self.save(np.uint8([[0, 0], [1, 1]]))
        for option, counts in ("--weights", [3, 2]), ("--mask", [1, 1]):
            self.assertEqual(self.result(samples, option, name, "--bins", 2)["counts"], counts)

    def test_nodata_keeps_the_other_samples_in_their_places(self):
        name = tiff(Image(np.int16([[1, -9999, 4], [-9999, 2, 4]]), {42113: "-9999"}))
        result = self.result(name, "--per", "column", "--bins", 3, "--percentiles", 50)
        self.assertEqual(result["counts"], [[1, 0, 0], [0, 1, 0], [0, 0, 2]])
        self.assertEqual((result["ignored"], result["percentiles"]), (2, [[1], [2], [4]]))
        result = self.result(name, "--per", "column", "--nodata", 4, "--percentiles", 50)
        self.assertEqual(result["percentiles"], [[1], [2], ["nan"]])

    def test_percentiles_keep_every_bit(self):
        for dtype in "u8", "f4":
            samples = random_array(70_001, dtype) * np.array(2**23 + 1, dtype)
            got = self.result(self.save(samples), "--percentiles", "0,1e-3,50,99.9,100")
            want = np.percentile(samples, [0, 1e-3, 50, 99.9, 100], method="inverted_cdf")
            self.assertEqual(got["percentiles"], want.tolist())


class StreamedSelections(Selections):
    setting = (*EMULATED, "--stream", "--verify")


class Histograms(Case):
    def test_the_output_has_a_row_for_each_group(self):
        name = self.save(np.uint8([[0, 0, 1], [1, 1, 1]]))
        self.assert_same(
            self.written("hist", name, "--per", "row", "--bins", 2), np.uint64([[2, 1], [0, 3]])
        )
        self.yoke("hist", name, "--per", "row", "--bins", 1, "--weights", name, "-o", "out.csv")
        self.assertEqual(
            Path("out.csv").read_text(), "group,lo,hi,sum\n0,0.0,1.0,1.0\n1,0.0,1.0,3.0\n"
        )

    def test_a_plot_has_a_line_for_each_channel_or_a_map_of_many_rows(self):
        name = tiff(Image(random_array((40, 50, 3), "u1")))
        self.yoke("hist", name, "--per", "channel", "--plot", "out.svg")
        drawn = ElementTree.parse("out.svg").getroot()
        self.assertEqual(sum(line.get("points", "").count(",") > 500 for line in drawn.iter()), 3)
        self.assertIn("channel 2", list(drawn.itertext()))
        self.yoke("hist", name, "--per", "row", "--bins", 4, "--plot", "out.svg")
        self.assertEqual(Path("out.svg").read_text().count("rgb("), 40 * 4)

    def test_a_plot_of_extreme_edges_is_finite(self):
        name = self.save(np.array([1e-300, 1, 1e300]))
        for flags in ["--log"], ["--edges", "-inf,0,inf"], ["--edges", "-1.7e308,0,1.7e308"]:
            self.yoke("hist", name, *flags, "--plot", "out.svg")
            self.assertNotRegex(Path("out.svg").read_text(), "nan|inf")

    def test_a_plot_draws_the_bins_that_have_no_end(self):
        name = self.save(np.tile([0, 100, 255], (9, 1)))
        self.yoke("hist", name, "--per", "row", "--edges", "-inf,50,200,inf", "--plot", "out.svg")
        self.assertEqual(Path("out.svg").read_text().count("rgb("), 9 * 3)

    def test_doubtful_channels_are_remarked_on(self):
        planes = random_array((3, 5, 6), "u1")
        for name, note in (self.save(planes), b"of 6"), (tiff(*map(Image, planes)), b"--per page"):
            self.assertIn(note, self.yoke("hist", name, "--per", "channel").stderr)

    def test_what_does_not_fit_is_refused(self):
        hist = "hist", self.save(np.zeros((4, 4), "f4"))
        other, row = self.save(np.ones((2, 8)), "other.npy"), self.save(np.ones(4), "row.npy")
        self.refused("does not fit", *hist, "--weights", other)
        self.refused("more than one way", *hist, "--mask", row)
        self.refused("--mask absent.npy", *hist, "--mask", "absent.npy")
        self.refused("overwrite the file of --mask", *hist, "--mask", other, "-o", other)
        self.refused("both write", *hist, "--plot", "a.svg", "--stats", "a.svg")
        self.refused("must end in .svg", *hist, "--plot", "a.png")
        self.refused("must ascend", *hist, "--edges", "3,1")
        self.refused("not 'x'", *hist, "--edges", "1,x")
        self.refused("not both", *hist, "--edges", "1,2", "--bins", 3)
        self.refused("above 0", *hist, "--log", "--plot", "a.svg")
        self.refused("0 to 100", *hist, "--percentiles", 101)
        self.refused("of one shape", "hist", other, row, "--per", "row")


class Padding(Case):
    setting = (*EMULATED, "--verify")

    def test_every_mode_on_two_axes_and_back(self):
        data = random_array((5, 6, 7), "i2")
        amounts = "--axis", "0,-1", "--before", "2,9", "--after", 3
        for mode in MODES:
            padded = self.written("pad", self.save(data), *amounts, "--mode", mode, "--reps", 2)
            self.assert_same(padded, np.pad(data, [(2, 3), (0, 0), (9, 3)], mode))
            self.assert_same(self.written("unpad", self.save(padded), *amounts), data)

    def test_up_to_a_multiple(self):
        data = random_array((5, 16), "f4")
        padded = self.written(
            "pad", self.save(data), "--axis", "0,1", "--to-multiple", 8, "--fill", 2
        )
        self.assert_same(padded, np.pad(data, [(0, 3), (0, 0)], constant_values=2))

    def test_a_colour_image_comes_back_from_each_format(self):
        image = random_array((6, 5, 3), "u1")
        for between, axis in ("a.png", ()), ("a.tif", ()), ("a.npy", ("--axis", 1)):
            self.report("pad", tiff(Image(image)), "--pad", 1, "-o", between)
            self.assert_same(self.written("unpad", between, "--pad", 1, *axis), image)
        self.assertIn(b"give --axis 1", self.yoke("unpad", "a.npy", "--pad", 1).stderr)

    def test_a_stack_comes_back_with_all_its_pages(self):
        stack = random_array((3, 6, 7), "u2")
        self.report("pad", self.save(stack), "--pad", 2, "-o", "a.tif")
        self.refused("--page all", "unpad", "a.tif", "--pad", 2)
        self.assert_same(self.written("unpad", "a.tif", "--page", "all", "--pad", 2), stack)
        uneven = tiff(Image(stack[0]), Image(stack[1, :5]))
        self.refused("pick one with --page", "pad", uneven, "--page", "all", "--pad", 2)

    def test_images_keep_their_type_and_shape(self):
        pngs = [("u1", (3, 5)), ("u2", (3, 5, 2)), ("u2", (1, 2, 4))]
        for name, cases in ("a.PNG", pngs), ("a.tiff", [("f8", (700, 300)), ("i1", (3, 5, 4))]):
            for dtype, shape in cases:
                data = random_array(shape, dtype)
                self.report("pad", self.save(data), "--pad", 0, "-o", name)
                self.assert_same(self.written("pad", name, "--pad", 0), data)
        stack = random_array((3, 6, 7), "u2")
        self.report("pad", self.save(stack), "--pad", 0, "-o", "a.tif")
        self.assert_same(self.written("pad", "a.tif", "--page", 2, "--pad", 0), stack[2])

    def test_what_cannot_be_done_is_refused(self):
        pad = "pad", self.save(np.zeros((2, 3)))
        self.refused("--pad is required, or else --before", *pad)
        self.refused("--axis takes -2 to 1", *pad, "--pad", 1, "--axis", 2)
        self.refused("axis 1 twice", *pad, "--pad", 1, "--axis", "1,-1")
        self.refused("one for each of --axis", *pad, "--before", "1,2")
        self.refused("--fill is for", *pad, "--pad", 1, "--mode", "edge", "--fill", 1)
        self.refused("more than the 3", "unpad", "in.npy", "--before", 2, "--after", 2)
        self.refused("a PNG holds u8 or u16", *pad, "--pad", 1, "-o", "a.png")
        self.refused("pages of rows", "pad", self.save(np.zeros(3)), "--pad", 1, "-o", "a.tif")
        self.refused("empty", "pad", self.save(np.zeros((2, 0))), "--pad", 1, "--mode", "wrap")


class Metadata(Case):
    BORDER = "--axis", "0,1", "--before", "2,3", "--after", 1
    GREY = np.arange(20, dtype="u1").reshape(4, 5)

    def padded(self, name, *flags):
        """Pads it in place, with no word of any loss."""
        said = self.yoke("pad", name, *(flags or self.BORDER), "-o", name).stderr
        self.assertNotIn(b"does not get", said)
        return name

    def test_a_tiff_keeps_what_does_not_depend_on_its_size(self):
        kept = {262: [3], 320: list(range(768)), 274: [6], 282: [300], 296: [3], 315: "an author"}
        kept |= {34675: b"a profile", 34735: [1, 1, 0, 0], 34737: "WGS 84|", 42113: "7"}
        (got,) = directories(self.padded(tiff(Image(self.GREY, kept))))
        self.assertEqual({tag: got[tag] for tag in kept}, kept)
        self.assertEqual((got[256], got[257]), ([9], [7]))

    def test_each_pixel_stays_where_it_was_on_the_earth(self):
        turned = [2.0, 1, 0, 100, 1, -2, 0, 500, 0, 0, 0, 0, 0, 0, 0, 1]
        for tags, tag, want in (
            ({33550: [10.0, 20, 0], 33922: [0.0, 0, 0, 100, 500, 0]}, 33922, [0, 0, 0, 70, 540, 0]),
            ({33922: [0.0, 0, 0, 8, 9, 0] * 2}, 33922, [3, 2, 0, 8, 9, 0] * 2),
            ({34264: turned}, 34264, [2, 1, 0, 92, 1, -2, 0, 501, *turned[8:]]),
            ({50844: [1.0] * 92}, 50844, [1, 1, 3, 4] + [1] * 88),
        ):
            name = self.padded(tiff(Image(self.GREY, tags)))
            self.assertEqual(directories(name)[0][tag], want)
            self.yoke("unpad", name, *self.BORDER, "-o", name)
            self.assertEqual(directories(name)[0][tag], tags[tag])

    def test_a_mask_is_padded_as_its_image_is(self):
        shown = self.GREY % 3 != 0
        for mode in "constant", "wrap":
            name = tiff(Image(self.GREY), Image(shown.astype("u1"), {254: [4]}))
            self.padded(name, *self.BORDER, "--mode", mode)
            result = self.report("reduce", name, "--op", "sum")["result"]
            want, hidden = (np.pad(one, [(2, 1), (3, 1)], mode) for one in (self.GREY, ~shown))
            self.assertEqual(
                (result["value"], result["ignored"]), (want[~hidden].sum(), hidden.sum())
            )

    def test_a_stack_is_still_described_truly(self):
        stack, flags = random_array((6, 4, 5), "u1"), ("--page", "all", "--before", 3)
        for description, want in (
            (
                "ImageJ=1\nimages=6\nchannels=3\nunit=um\n",
                "xorigin=3\nimages=6\nchannels=3\nunit=um",
            ),
            (ome("CZT", {"C": 3, "Z": 2}), 'SizeX="8" SizeY="4" SizeC="3"'),
            ('{"shape": [2, 3, 4, 5], "axes": "ZCYX"}', '[2, 3, 4, 8], "axes": "ZCYX"'),
        ):
            name = self.padded(stack_of(stack, description), *flags)
            self.assertIn(want, directories(name)[0][270])
            self.assertEqual(
                len(self.report("hist", name, "--per", "channel")["result"]["counts"]), 3
            )

    def test_a_png_keeps_its_palette_depth_and_other_chunks(self):
        chunks = b"gAMA\0\0\1\0", b"PLTEabcdef", b"tRNS\0", b"tEXtTitle\0map"
        name = png(*chunks, row=b"\x40", width=2, bits=2, colour=3)
        self.refused("only the values 0 to 1", "pad", name, "--pad", 1, "--fill", 2, "-o", name)
        raw = Path(self.padded(name, "--pad", 1)).read_bytes()
        self.assertEqual(raw[24:26], b"\2\3")
        self.assertEqual(sorted(chunks, key=raw.index), list(chunks))
        self.yoke("pad", name, "--pad", 0, "-o", "out.tif")
        self.assertEqual(directories("out.tif")[0][320][:2], [ord("a") * 257, ord("d") * 257])
        self.assertEqual(self.written("pad", "out.tif", "--pad", 0).tolist(), [[1, 0, 0]])

    def test_a_table_keeps_its_header_and_its_way_of_writing(self):
        for text, want in (
            ('Run 7\n\n"x, m",n\n0.5,3\n', 'Run 7\n\npad1,"x, m",n\n0.0,0.5,3\n'),
            ("# nodata=-1\n# a,b\n-1,3\n", "# nodata=-1\n# pad1,a,b\n0,-1,3\n"),
            (
                "a;b\n1,5;NA\n2,5;1700000000000000000\n",
                "pad1;a;b\n0,0;1,5;NA\n0,0;2,5;1700000000000000000\n",
            ),
        ):
            Path(table(text)).rename("t.csv")
            self.assertEqual(Path(self.padded("t.csv", "--before", 1)).read_text(), want)
        self.refused("would be rounded", "pad", table("0.5,9007199254740993\n"), "--pad", 1)

    def test_what_would_be_lost_is_refused_in_place_and_otherwise_named(self):
        def check(name, lost, *flags):
            before, flags = Path(name).read_bytes(), ("--before", 1, *flags, "-o")
            self.refused(f"would lose .*{lost}", "pad", name, *flags, name)
            self.assertEqual(Path(name).read_bytes(), before)
            self.assertIn(lost, self.yoke("pad", name, *flags, "other-" + name).stderr.decode())

        check(tiff(Image(self.GREY), Image(self.GREY)), "other pages", "--page", 0)
        check(tiff(Image(self.GREY), Image(self.GREY[:2], {254: [1]})), "smaller images")
        check(tiff(Image(self.GREY, {65000: [8]})), "field 65000")
        Path("in.tfw").touch()
        check(tiff(Image(self.GREY)), "in.tfw")
        check(Path(table("a,b\n3,5\n")).rename("t.csv").name, "other columns", "--columns", "a")
        check(Path(table("1,2\n3,4 # odd\n")).rename("t.csv").name, "comments")
        check(Path(table("zip,v\n01234,1\n")).rename("t.csv").name, "leading zeros")
        check(Path(table("a,b\n3,5\n,\n")).rename("t.csv").name, "empty rows")
        check(Path(table("a\n3\n\n5\n")).rename("t.csv").name, "empty rows")
        check(self.save(np.ones(2, bool)), "bool")
        check(self.save(np.ones(2, "f2")), "f16")
        name = tiff(Image(self.GREY, {274: [6], 33922: [0.0] * 6}))
        for output in "out.png", "out.npy":
            said = self.yoke("pad", name, "--pad", 1, "-o", output).stderr
            self.assertIn(b"its orientation, its georeference", said)

    def test_a_table_is_not_replaced_by_a_rounded_one(self):
        name, pad = "t.csv", ("pad", "t.csv", "--pad", 1, "-o", "t.csv")
        Path(name).write_text("0.12345678901234567890123\n")
        self.refused("last digits", *pad)
        Path(name).write_text("0.123456789012\n")
        self.refused("last digits", *pad, "--dtype", "f32")
        np.savetxt(name, [0.1, 1 / 3])
        self.padded(name, "--pad", 0)
        self.assertEqual(np.loadtxt(name).tolist(), [0.1, 1 / 3])

    def test_a_padded_table_never_reads_back_with_a_header(self):
        Path("t.csv").write_text("3,5\n")
        self.padded("t.csv", "--axis", 0, "--pad", 1, "--fill", 0.5, "--dtype", "f64")
        self.assertEqual(self.report("reduce", "t.csv", "--op", "sum")["result"]["value"], 9)
        Path("t.csv").write_text(",3\n4,6\n")
        self.padded("t.csv", "--pad", 0, "--skip-rows", 0)
        self.assertEqual(self.report("reduce", "t.csv", "--op", "sum")["result"]["value"], 13)

    def test_no_command_replaces_a_file_that_it_read_in_part(self):
        stack = tiff(Image(np.eye(2, dtype="f4")), Image(np.eye(2, dtype="f4")))
        Path("t.csv").write_text("k,v\na,1\n")
        with Path("two.npy").open("wb") as file:
            np.save(file, np.ones(3))
            np.save(file, np.ones(3))
        for name, lost, *command in (
            ("t.csv", "other columns", "compact", "t.csv", "--columns", "v", "--drop", 1),
            (stack, "other pages", "matmul", stack, stack, "--page", 1),
            ("two.npy", "other arrays", "vote", "two.npy", "--op", "any"),
            ("two.npy", "other arrays", "hist", self.save(np.ones(2)), "two.npy"),
        ):
            before = Path(name).read_bytes()
            self.assertIn(lost, self.yoke(*command, "-o", name, status=2).stderr.decode())
            self.assertEqual(Path(name).read_bytes(), before)
        self.yoke("compact", "in.npy", "--drop", 1, "-o", "in.npy")
        self.assertEqual(np.load("in.npy").size, 0)


if __name__ == "__main__":
    unittest.main()

"""Histograms with a selection, padding on any axes, and images as output."""

import os
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from harness import EMULATED, Case, random_array
from test_inputs import Image, tiff

MODES = "constant", "edge", "reflect", "symmetric", "wrap"


def counts_of(groups, edges):
    return [np.histogram(group, edges)[0].tolist() for group in groups]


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
        self.assertEqual(result["percentiles"], [[-9999], [-9999], ["nan"]])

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

    def test_an_image_that_will_look_different_is_remarked_on(self):
        grey, four = np.ones((2, 3), "u1"), np.ones((2, 3, 4), "u1")
        for image, note in [
            (Image(grey), r"\A\Z"),
            (Image(four, {262: [2], 338: [2]}), r"\A\Z"),
            (Image(grey, {262: [0]}), "white as 0"),
            (Image(grey, {262: [3], 320: [0] * 768}), "a palette"),
            (Image(grey, {258: [1]}), "1-bit"),
            (Image(four, {262: [5]}), "not plain grey, RGB or alpha"),
            (Image(four, {262: [2], 338: [0]}), "not plain grey, RGB or alpha"),
        ]:
            pad = "pad", tiff(image), "--pad", 1, "-o"
            self.assertRegex(self.yoke(*pad, "a.png").stderr.decode(), note)
            self.assertFalse(self.yoke(*pad, "a.npy").stderr)

    def test_what_cannot_be_done_is_refused(self):
        pad = "pad", self.save(np.zeros((2, 3)))
        self.refused("--pad is required, or else --before", *pad)
        self.refused("--axis takes -2 to 1", *pad, "--pad", 1, "--axis", 2)
        self.refused("axis 1 twice", *pad, "--pad", 1, "--axis", "1,-1")
        self.refused("one for each of --axis", *pad, "--before", "1,2")
        self.refused("--fill is for", *pad, "--pad", 1, "--mode", "edge", "--fill", 1)
        self.refused("more than the 3", "unpad", "in.npy", "--before", 2, "--after", 2)
        self.refused("a PNG holds u8 or u16", *pad, "--pad", 1, "-o", "a.png")
        os.symlink("/dev/null", "null.tif")
        self.refused("regular file", *pad, "--pad", 1, "-o", "null.tif")
        self.refused("pages of rows", "pad", self.save(np.zeros(3)), "--pad", 1, "-o", "a.tif")
        self.refused("empty", "pad", self.save(np.zeros((2, 0))), "--pad", 1, "--mode", "wrap")


if __name__ == "__main__":
    unittest.main()

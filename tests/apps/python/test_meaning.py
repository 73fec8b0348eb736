"""Arrays whose bytes do not say all: what they mean is honoured, or they are refused."""

import array
import unittest
from itertools import pairwise

import dask
import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr
import yoke
from harness import THRESHOLD
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

EMULATED = {"runtime": yoke.Runtime(threads=2, emulated_gpus=1), "policy": "dynamic"}
PAIR = np.array([1, 2])
T = 1_700_000_000_000_000_000  # Doubles are 256 apart here.

# Each array-like argument of each function. All take PAIR.
DATA = {
    "histogram": lambda x: yoke.histogram(x, 2),
    "weights": lambda x: yoke.histogram(PAIR, 2, weights=x),
    "mask": lambda x: yoke.histogram(PAIR, 2, mask=x),
    "pad": lambda x: yoke.pad(x, 1),
    "sum": yoke.sum,
    "min": yoke.min,
    "max": yoke.max,
    "compact": yoke.compact,
    "x1": lambda x: yoke.matmul(x, PAIR),
    "x2": lambda x: yoke.matmul(PAIR, x),
}
# In these a value cannot be hidden or missing either.
SETTINGS = {
    "bins": lambda x: yoke.histogram(PAIR, x),
    "range": lambda x: yoke.histogram(PAIR, 2, x),
    "pad_width": lambda x: yoke.pad(PAIR, x),
    "constant_values": lambda x: yoke.pad(PAIR, 1, constant_values=x),
    "where": lambda x: yoke.sum(PAIR, where=x),
    "array": lambda x: np.asarray(yoke.array(x)),
    "index": lambda x: yoke.array([4, 5, 6])[x],
    "assigned": lambda x: yoke.array(PAIR).__setitem__(..., x),
    "added": lambda x: np.asarray(yoke.array(PAIR).__iadd__(x)),
}


def computed(result):
    return dask.compute(result)[0]


class Metres(np.ndarray):
    pass


class Holder:
    def __init__(self, values, **attributes):
        self.values = values
        vars(self).update(attributes)

    def __array__(self, dtype=None, copy=None):
        return self.values


class Duck(Holder):
    def __array_function__(self, *_):
        return NotImplemented

    def __dask_graph__(self):  # As pint's, which may or may not wrap a lazy array.
        return None


class Immutable:
    """Says that it is on the GPU, where nothing marks memory as read-only."""

    shape = (2,)

    def __dlpack_device__(self):
        return 2, 0


class Meaning(unittest.TestCase):
    def test_what_may_mean_more_is_refused_as_any_argument(self):
        metres = PAIR.view(Metres)
        for given in [
            metres,
            Duck(PAIR),
            Holder(PAIR, units="m"),
            Holder(metres),
            np.ma.array(metres),
            da.from_array(PAIR).map_blocks(lambda block: block.view(Metres)),
        ]:
            for name, call in (DATA | SETTINGS).items():
                with self.subTest(name, given=type(given)):
                    self.assertRaisesRegex(TypeError, "units", call, given)
        self.assertRaisesRegex(TypeError, "item.*units", yoke.sum, [[PAIR], [metres]])
        self.assertRaisesRegex(TypeError, "units", yoke.max, PAIR, initial=metres[:1].reshape(()))
        self.assertRaisesRegex(TypeError, "units", yoke.load_plugin(THRESHOLD)["threshold"], metres)

    def test_what_only_holds_numbers_is_taken_as_any_argument(self):
        for given in [
            Holder(PAIR),
            array.array("l", PAIR),
            range(1, 3),
            np.ma.array(PAIR),
            da.from_array(PAIR, 1),
            pd.Series(PAIR),
            pd.Series(PAIR, dtype="Int64"),
            pd.Index(PAIR),
            xr.DataArray(da.from_array(PAIR)),
            yoke.array(PAIR),
        ]:
            for name, call in (DATA | SETTINGS).items():
                with self.subTest(name, given=type(given)):
                    got, want = computed(call(given)), call(PAIR)
                    assert_equal(np.asarray(got) if isinstance(got, yoke.Array) else got, want)

    def test_a_mask_is_honoured_inside_whatever_holds_it(self):
        masked = np.ma.masked_equal(PAIR, 2)
        for given in da.ma.masked_equal(da.from_array(PAIR, 1), 2), Holder(masked):
            for name, call in DATA.items():
                with self.subTest(name, given=type(given)):
                    self.assertEqual(repr(computed(call(given))), repr(call(masked)))
            self.assertEqual(yoke.max(given), 1)

    def test_a_hidden_or_missing_value_is_no_setting(self):
        for given in np.ma.masked_equal(PAIR, 2), (1, np.ma.masked), pd.Series([1, np.nan]):
            for name, call in SETTINGS.items():
                with self.subTest(name, given=type(given)):
                    self.assertRaisesRegex(TypeError, "masked|missing", call, given)
        self.assertRaisesRegex(TypeError, "mask", yoke.pad, PAIR, 1, constant_values=np.ma.masked)
        self.assertRaisesRegex(TypeError, "mask", yoke.sum, [np.ma.masked_equal(PAIR, 2)])

    def test_reductions_skip_what_pandas_and_xarray_skip(self):
        for values in [3, np.nan, -1.5], [np.nan, np.nan]:
            for given in pd.Series(values), xr.DataArray(values), xr.DataArray(values).chunk(1):
                for name in "sum", "min", "max":
                    want = getattr(pd.Series(values), name)()
                    assert_equal(computed(getattr(yoke, name)(given, **EMULATED)), want)
        self.assertEqual(yoke.sum(pd.DataFrame({"a": [1, 2], "b": [np.nan, 4]}), dtype=int), 7)
        self.assertTrue(np.isnan(yoke.sum(da.from_array(np.array([1, np.nan])))))

    def test_initial_stands_where_every_value_is_missing(self):
        self.assertEqual(yoke.max(pd.Series([np.nan, np.nan]), initial=3.0), 3)

    def test_each_column_of_a_frame_keeps_its_type(self):
        frame = pd.DataFrame({"time": [2**60 + 1, 2**60 + 300], "value": [1.5, 3]})
        self.assertEqual(yoke.histogramdd(frame, [[2**60 + 1, 2**60 + 999], [0, 5]])[0], [[2]])

    def test_a_dask_filter_may_leave_chunks_empty(self):
        ramp = da.arange(100, chunks=10)
        assert_array_equal(yoke.pad(ramp[ramp > 97], 1, "edge"), [98, 98, 99, 99])
        rows = ramp.reshape(20, 5)
        assert_array_equal(yoke.compact(rows[rows[:, 0] > 90], 97).compute(), [95, 96, 98, 99])
        self.assertEqual(yoke.compact(rows[rows[:, 0] > 99]).compute().shape, (0,))

    def test_pandas_types_that_numpy_would_change_are_refused(self):
        for given in pd.Series([2**60 + 1, None], dtype="Int64"), pd.Series(pd.Categorical(PAIR)):
            self.assertRaisesRegex(TypeError, "pandas values", yoke.max, given)

    def test_labels_must_agree(self):
        a, turned = pd.Series([1, 0]), pd.Series([1, 0], index=[1, 0])
        grid = xr.DataArray(np.eye(2), dims=["y", "x"])
        for call in [
            lambda: yoke.matmul(a, turned),
            lambda: yoke.histogram(a, weights=turned),
            lambda: yoke.histogram(grid, mask=grid.T),
            lambda: yoke.sum(a, where=turned > 0),
        ]:
            self.assertRaisesRegex(ValueError, "labels", call)
        self.assertEqual((yoke.matmul(a, a), yoke.sum(grid, where=grid > 0)), (1, 2))

    def test_out_is_of_a_type_that_is_mutable_and_plain(self):
        for out in Immutable(), np.ma.zeros(2), np.zeros(2).view(Metres), pd.Series([0.0, 0.0]):
            for call in (
                lambda out: yoke.pad([1.0], (0, 1), out=out),
                lambda out: yoke.matmul(np.eye(2), PAIR, out),
                lambda out: yoke.sum(PAIR, out=out),
            ):
                self.assertRaisesRegex(TypeError, "out cannot be", call, out)


class Numbers(unittest.TestCase):
    def test_true_is_one_whatever_its_byte(self):
        cells = np.random.default_rng(1).choice(np.uint8([0, 1, 2, 128, 255]), (40, 40))
        odd, clean, ramp = cells.view(bool), cells != 0, np.arange(1600).reshape(40, 40)
        for place in np.asarray, np.asfortranarray, np.flipud, yoke.array, np.ma.array:
            how = {} if place is yoke.array else EMULATED
            for call in [
                yoke.sum,
                yoke.max,
                yoke.histogram,
                lambda x, **how: yoke.histogram(x, 2, (0, 1), axis=0, **how),
                lambda x, **how: yoke.histogram(x, "sqrt", **how),
                lambda x, **how: yoke.histogram(ramp, weights=x, **how),
                lambda x, **how: yoke.histogram(ramp, mask=x, **how),
                lambda x, **how: yoke.sum(ramp, where=x, **how),
                lambda x, **how: yoke.compact(x, True, **how),
                lambda x, **how: np.asarray(yoke.matmul(x, ramp, **how)),
            ]:
                assert_equal(call(place(odd), **how), call(place(clean), **how))
        self.assertEqual(yoke.sum(odd), np.count_nonzero(cells))

    def test_narrow_weights_are_widened(self):
        values = np.linspace(0, 1, 3000)
        for narrow, wide in ("i1", "i8"), ("u2", "u8"), ("i4", "i8"), ("f2", "f4"):
            weights = np.full(3000, 100 if narrow == "f2" else np.iinfo(narrow).max, narrow)
            want = np.histogram(values, 3, weights=weights.astype(wide))[0]
            assert_array_equal(yoke.histogram(values, 3, weights=weights)[0], want, strict=True)
            assert_allclose(yoke.histogram(values, 3, density=True, weights=weights)[0], 1)

    def test_sums_of_large_whole_weights_are_exact_or_refused(self):
        for weights in np.int64([2**62, 1, -(2**62), -(2**60) - 1]), np.uint64([2**63, 1, 2, 5]):
            got = yoke.histogram([0, 0, 0, 1], 2, weights=weights, **EMULATED)[0]
            self.assertEqual(got.tolist(), [sum(weights[:3].tolist()), weights[3]])
        self.assertRaises(OverflowError, yoke.histogram, [0, 0], weights=[2**62, 2**62])

    def test_only_the_total_is_converted_for_out(self):
        self.assertEqual(yoke.sum([0.5] * 5, out=np.zeros((), int)), 2)
        self.assertEqual(yoke.sum(np.float32([2**24, 1]), out=np.zeros((), int)), 2**24 + 1)
        self.assertEqual(yoke.sum([2**62] * 4, out=np.zeros(())), 2.0**64)
        for reduce in yoke.sum, yoke.max:
            self.assertRaises(OverflowError, reduce, [300, 1], out=np.zeros((), "u1"))

    def test_an_integer_sum_is_exact_or_refused(self):
        for values, how in [
            ([2**62] * 2, {}),
            ([-(2**62)] * 3, EMULATED),
            (np.uint64([2**63] * 2), {}),
            ([2**62] * 4, {"out": np.zeros((), int)}),
            ([2**62], {"initial": 2**62}),
            ([100, 100], {"dtype": "i1"}),
            ([-1], {"dtype": "u8"}),
            ([300.0], {"dtype": "u1"}),
        ]:
            with self.subTest(values=values, how=how):
                self.assertRaises(OverflowError, yoke.sum, values, **how)
        self.assertEqual(yoke.sum([2**62] * 4 + [-(2**62)] * 3, initial=1), 2**62 + 1)

    def test_a_value_that_the_type_cannot_hold_is_refused(self):
        for dtype, value, error in [
            ("u1", 300, OverflowError),
            ("u1", np.int64(-1), OverflowError),
            ("u8", -1, OverflowError),
            ("i8", 2.0**63, OverflowError),
            ("i4", np.inf, OverflowError),
            ("f2", 70_000, OverflowError),
            ("f4", 1e300, OverflowError),
            ("i4", 0.5, ValueError),
            ("?", 2, ValueError),
            ("f8", 1j, ValueError),
            ("U1", "ab", ValueError),
            ("M8[D]", np.datetime64("2020-01-01T12"), ValueError),
        ]:
            with self.subTest(dtype, value=value):
                a = np.zeros(1, dtype)
                for fill in value, (a[0], value):
                    self.assertRaisesRegex(
                        error, "cannot hold", yoke.pad, a, 1, constant_values=fill
                    )
                if a.dtype.kind in "buif":
                    self.assertRaisesRegex(error, "cannot hold", yoke.max, a, initial=value)
        self.assertEqual(yoke.pad([1], 1, constant_values=(T + 1, 2.0)).tolist(), [T + 1, 1, 2])
        self.assertEqual(yoke.pad(np.float32([1]), 1, constant_values=0.1)[0], np.float32(0.1))

    def test_a_value_that_the_type_cannot_hold_drops_nothing(self):
        for a, drop in (np.uint8([44]), 300), (np.float32([np.inf]), 1e300), ([2**63 - 1], 2.0**63):
            assert_array_equal(yoke.compact(a, drop), a)


class LargeSamples(unittest.TestCase):
    TIMES = T + np.array([120, 130, 140, 150, 220])

    def checked(self, samples, *bins, **how):
        """The counts, which Python's integers confirm, and the edges."""
        counts, edges = yoke.histogram(samples, *bins, **how)
        exact, values = [int(edge) for edge in edges], np.ma.compressed(samples).tolist()
        want = [sum(lo <= value < hi for value in values) for lo, hi in pairwise(exact)]
        want[-1] += values.count(exact[-1])
        self.assertEqual(counts.tolist(), want)
        return want, edges

    def test_numpys_edges_stay_where_they_serve(self):
        counts, edges = self.checked(self.TIMES, 2, (T, T + 512))
        self.assertEqual(counts, [5, 0])
        assert_array_equal(edges, np.histogram_bin_edges(self.TIMES, 2, (T, T + 512)), strict=True)

        times = T + np.arange(0, 99_850, 7)
        assert_array_equal(self.checked(times, 5)[1][:-1], np.histogram_bin_edges(times, 5)[:-1])
        self.checked(times, np.linspace(times[0], times[-1], 4))

    def test_an_automatic_range_holds_every_sample(self):
        for samples in [
            self.TIMES,
            -self.TIMES,
            np.ma.masked_equal(self.TIMES, T + 120),
            np.array([T + 1] * 3),
            np.array([T + 200, T + 10**9 + 100]),
            np.int64([-(2**63), 2**63 - 1]),
            np.uint64([2**64 - 3, 2**64 - 1]),
        ]:
            for bins in 1, 2, np.int32(7):
                with self.subTest(samples=samples, bins=bins):
                    counts, _ = self.checked(samples, bins, **EMULATED)
                    self.assertEqual(sum(counts), np.ma.count(samples))
        self.assertEqual(sum(self.checked(np.array([T + 200, T + 10**9 + 100]), "sqrt")[0]), 2)

    def test_a_given_range_or_edge_keeps_every_digit(self):
        counts, edges = self.checked(self.TIMES, 3, (T + 130, T + 1130))
        self.assertEqual((counts, (edges - T).tolist()), ([4, 0, 0], [130, 464, 797, 1130]))
        self.assertEqual(self.checked(self.TIMES, [T, T + 135, T + 219])[0], [2, 2])
        self.assertEqual(yoke.histogram(self.TIMES, [-np.inf, T + 135, np.inf])[0].tolist(), [2, 3])
        self.assertEqual(self.checked(np.float64([T, T + 512]), [0, T + 1, T + 511])[0], [1, 0])
        assert_allclose(yoke.histogram(self.TIMES, [T + 120, T + 220], density=True)[0], 0.01)


if __name__ == "__main__":
    unittest.main()

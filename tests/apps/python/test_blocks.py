"""zarr, h5py and dask arrays give what arrays in memory do, and are never loaded whole unsaid."""

import contextlib
import io
import logging
import os
import re
import subprocess
import sys
import tempfile
import unittest
import warnings
import weakref
from pathlib import Path
from unittest import mock

import dask
import dask.array as da
import distributed
import h5py
import numpy as np
import xarray as xr
import yoke
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from yoke._percentile import METHODS

ROOT = Path(__file__).resolve().parents[3]
SHAPE, CHUNKS = (7, 10, 6), (3, 4, 5)
RANDOM = np.random.default_rng(1)
MASK = RANDOM.random(SHAPE[1:]) < 0.6
# Eighths are added exactly in any order.
WEIGHTS = (RANDOM.integers(-99, 99, (2, *SHAPE)) / 8).astype(np.float32)
WHOLE_WEIGHTS = RANDOM.integers(-(2**55), 2**55, SHAPE)

# Each takes the samples, and a function that puts another array in the same kind of store.
CALLS = {
    "histogram": lambda a, _: yoke.histogram(a, 7),
    "range": lambda a, _: yoke.histogram(a, 7, (0.1, 70.3), density=True),
    "edges": lambda a, _: yoke.histogram(a, [0, 1, 30, 31.5, 90]),
    "mask": lambda a, put: yoke.histogram(a, 5, mask=put(MASK)),
    "channels": lambda a, _: yoke.histogram(a, 4, axis=(0, 1), mask=MASK[:, :1]),
    "pages": lambda a, put: yoke.histogram(a, 4, weights=put(WEIGHTS), axis=(1, 2)),
    "two weights": lambda a, put: yoke.histogram(a, 4, weights=[put(WEIGHTS[0]), WEIGHTS[1]]),
    "whole weights": lambda a, put: yoke.histogram(a, 3, weights=put(WHOLE_WEIGHTS)),
    "sum": lambda a, _: yoke.sum(a, dtype=float, initial=3),
    "sum along": lambda a, put: yoke.sum(a, (0, 2), keepdims=True, where=put(MASK)),
    "sum as int": lambda a, _: yoke.sum(a, 1, np.int16),
    "min": lambda a, _: yoke.min(a),
    "max along": lambda a, put: yoke.max(a, -1, where=put(MASK), initial=0),
    "percentile": lambda a, _: yoke.percentile(a, [0, 12.3, 50, 100]),
    "percentile of pages": lambda a, _: yoke.percentile(a, 33.3, (1, 2), keepdims=True),
    "percentile of pixels": lambda a, _: yoke.percentile(a, [25, 75], 0),
    "compact": lambda a, _: yoke.compact(a, 1),
}


def samples(dtype, shape=SHAPE):
    low, high = {"u": (0, 100), "b": (0, 2)}.get(np.dtype(dtype).kind, (-50, 100))
    values = np.random.default_rng(2).integers(low, high, shape)
    return (values / 4 if np.dtype(dtype).kind == "f" else values).astype(dtype)


def chunks_for(a, chunks=CHUNKS):
    return tuple(map(min, (1, *chunks)[-a.ndim :], a.shape))


def in_zarr(a, chunks=CHUNKS):
    return zarr.create_array({}, data=a, chunks=chunks_for(a, chunks), compressors=None)


def in_h5py(a, chunks=CHUNKS):
    file = h5py.File(io.BytesIO(), "w")
    return file.create_dataset("a", data=a, chunks=chunks and chunks_for(a, chunks))


def in_dask(a, chunks=CHUNKS):
    return da.from_array(a, chunks_for(a, chunks))


@contextlib.contextmanager
def blocks_of(size, largest=1 << 20, run=1):
    with (
        mock.patch("yoke._blocks.shapes.USUAL", size),
        mock.patch("yoke._blocks.percentile.USUAL", size),
        mock.patch("yoke._blocks.grid.LARGEST", largest),
        mock.patch("yoke._blocks.reduce.SHORTEST_RUN", run),
        mock.patch("yoke._blocks.move.SHORTEST_RUN", run),
    ):
        yield


class Case(unittest.TestCase):
    def setUp(self):
        self.enter(blocks_of(200))
        self.enter(dask.config.set(scheduler="synchronous"))

    def enter(self, context):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        return stack.enter_context(context)

    def assert_same(self, got, want):
        """Values, types and masks. A lazy result must also have said its shape and its dtype."""
        if isinstance(want, tuple | list):
            self.assertEqual(len(got), len(want))
            for pair in zip(got, want, strict=True):
                self.assert_same(*pair)
            return
        if isinstance(got, da.Array):
            if want is not np.ma.masked:
                self.assertEqual(got.dtype, want.dtype)
            if not np.isnan(got.size):
                self.assertEqual(got.shape, want.shape)
            got = got.compute()
        assert_array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(want))
        assert_array_equal(np.ma.filled(got, 0), np.ma.filled(want, 0), strict=True)

    def assert_calls_agree(self, a, put, calls=CALLS):
        stored = put(a)
        for name, call in calls.items():
            with self.subTest(name, dtype=a.dtype, store=type(stored)):
                self.assert_same(call(stored, put), call(a, np.asarray))


class Results(Case):
    def test_each_type_agrees_with_memory(self):
        for dtype in "?", "u1", "i2", ">u2", "i8", "f2", "f4", "f8":
            names = [name for name in CALLS if dtype != "?" or "percentile" not in name]
            self.assert_calls_agree(samples(dtype), in_h5py, {name: CALLS[name] for name in names})

    def test_each_store_agrees_with_memory(self):
        for put in in_zarr, in_dask, lambda a: in_h5py(a, None):
            self.assert_calls_agree(samples("f4"), put)

    def test_the_size_of_a_block_changes_nothing(self):
        for size, largest in (1, 100), (1000, 1000), (1 << 20, 1 << 20):
            with blocks_of(size, largest):
                self.assert_calls_agree(samples("f4"), in_h5py)

    def test_histograms_of_several_axes_and_bincount(self):
        table, weights = samples("f4", (90, 3)), WEIGHTS.ravel()[:90]
        x, y, whole = table[:, 0], table[:, 1], samples("u2", 90)
        for call in [
            lambda put: yoke.histogram2d(put(x), put(y), (3, 4), weights=put(weights)),
            lambda put: yoke.histogram2d(x, put(y), [0, 5, 20]),
            lambda put: yoke.histogramdd(put(table), 3, [None, (0, 9), None], weights=weights),
            lambda put: yoke.histogramdd([put(x), y, put(whole)], [2, [0, 1, 9], 3], density=True),
            lambda put: yoke.histogram2d(put(WEIGHTS[0]), WEIGHTS[1], 2, mask=MASK, axis=(1, 2)),
            lambda put: yoke.histogram2d(put(x), y, 2, [(0, 9)] * 2, add_to=np.ones((2, 2), int)),
            lambda put: yoke.bincount(put(whole), mask=put(x > 0)),
            lambda put: yoke.bincount(put(whole), put(weights), 120),
        ]:
            for store in in_h5py, in_dask:
                self.assert_same(call(lambda a, put=store: put(a, (3, 20, 20))), call(np.asarray))

    def test_each_method_of_percentile(self):
        a, q = RANDOM.normal(size=200).astype("f4"), [0, 0.25, 7, 14, 50, 57.75, 100]
        a[:2] = -np.inf, np.inf
        for method in METHODS:
            with self.subTest(method):
                got = yoke.percentile(in_h5py(a, (50,)), q, method=method)
                self.assert_same(got, yoke.percentile(a, q, method=method))

    @settings(max_examples=40, deadline=None, derandomize=True, database=None)
    @given(
        st.sampled_from([(70_001,), (5, 20_000), (301, 277), (9, 3, 4096), (40, 50, 33)]),
        st.sampled_from(["f4", "f8", ">f4", "f2"]),
        st.sampled_from([1000, 50_000, 1 << 18]),
        st.sampled_from([1, 5000]),
        st.data(),
    )
    def test_a_float_sum_has_the_bits_of_one_in_memory(self, shape, dtype, size, run, data):
        scales = 10.0 ** RANDOM.integers(-4, 4, shape)
        a = (RANDOM.normal(size=shape) * scales).astype(dtype)
        chunks = tuple(data.draw(st.integers(-(-n // 4), n)) for n in shape)
        with blocks_of(size, run=run):
            for put in in_h5py, in_dask:
                self.assert_same(yoke.sum(put(a, chunks), dtype=float), yoke.sum(a, dtype=float))

    def test_a_float_sum_along_an_axis_is_added_in_double(self):
        a = np.full((999, 2), 1.23, np.float32)
        assert_allclose(yoke.sum(in_h5py(a), 0, float), [999 * float(a[0, 0])] * 2, 1e-14)

    def test_only_a_whole_integer_sum_can_overflow(self):
        a = np.repeat([2**62, -(2**62), 1], 60)
        self.assertEqual(yoke.sum(in_h5py(a)), 60)
        counts, _ = yoke.histogram(in_h5py(a > 0), 1, weights=in_h5py(a))
        assert_array_equal(counts, [60])
        self.assertRaisesRegex(OverflowError, "int64", yoke.sum, in_h5py(a[:60]))
        self.assertRaisesRegex(OverflowError, "int8", yoke.sum, in_h5py(a > -1), 0, "i1", initial=9)

    def test_wide_integers_are_not_rounded(self):
        calls = {name: CALLS[name] for name in ("histogram", "mask", "min")}
        self.assert_calls_agree(samples("i8") + 2**60, in_h5py, calls)

    def test_nan_is_skipped_only_for_xarray(self):
        a = samples("f8")
        a[:4], a[5, 0, 0] = np.nan, np.nan
        folder = self.enter(tempfile.TemporaryDirectory())
        labelled = xr.DataArray(a, name="a", dims=["z", "y", "x"])
        labelled.chunk(z=3, y=4).to_zarr(folder, consolidated=False)
        unloaded = xr.open_zarr(folder, chunks=None, consolidated=False).a
        for function in yoke.sum, yoke.min, yoke.max, lambda x, axis: yoke.percentile(x, 5, axis):
            for axis in None, (1, 2):
                self.assert_same(function(in_h5py(a), axis), function(a, axis))
                self.assert_same(function(labelled.chunk(4), axis), function(labelled, axis))
                self.assert_same(function(unloaded, axis), function(labelled, axis))
        self.assertRaisesRegex(ValueError, "finite", yoke.histogram, in_h5py(a))
        self.assertRaisesRegex(TypeError, "missing", yoke.histogram, unloaded, mask=labelled)
        self.assertRaisesRegex(
            ValueError, "labels", yoke.sum, unloaded, where=unloaded.rename(x="w")
        )

    def test_masks_of_blocks_are_honoured(self):
        a = np.ma.masked_greater(samples("i2"), 80)
        a[:3] = np.ma.masked
        calls = {name: call for name, call in CALLS.items() if "percentile" not in name}
        calls |= {"sum of pages": lambda x, _: yoke.sum(x, (1, 2))}
        self.assert_calls_agree(a, in_dask, calls | {"min of pages": lambda x, _: yoke.min(x, 2)})
        self.assertIs(yoke.sum(in_dask(a[:3])).compute(), np.ma.masked)

    def test_arrays_with_no_elements_or_no_axes(self):
        for a in np.zeros((0, 3), "f4"), np.array(7):
            for stored in da.from_array(a), zarr.create_array({}, data=a):
                for function in yoke.sum, yoke.histogram, yoke.compact:
                    self.assert_same(function(stored), function(a))
        self.assertRaises(ValueError, yoke.max, da.zeros(0))

    def test_out_and_add_to_are_written_at_once(self):
        a = samples("u1")
        for put in in_h5py, in_dask:
            out, counts = np.zeros(SHAPE[1:], np.int32), np.arange(4)
            self.assertIs(yoke.sum(put(a), 0, out=out), out)
            assert_array_equal(out, a.sum(0))
            self.assertIs(yoke.histogram(put(a), 4, (0, 99), add_to=counts)[0], counts)
            assert_array_equal(counts, np.histogram(a, 4, (0, 99))[0] + np.arange(4))
            counts = np.ones(128, int)
            self.assertIs(yoke.bincount(put(a.ravel(), (99,)), add_to=counts), counts)
            assert_array_equal(counts, np.bincount(a.ravel(), minlength=128) + 1)

    def test_a_bad_argument_is_refused_before_anything_is_read(self):
        a = in_zarr(samples("f4"))
        self.enter(mock.patch.object(zarr.Array, "__getitem__", side_effect=AssertionError))
        for error, words, call in [
            (ValueError, "bins", lambda: yoke.histogram(a, 0)),
            (ValueError, "weights.*shape", lambda: yoke.histogram(a, weights=MASK)),
            (ValueError, "mask.*broadcast", lambda: yoke.histogram(a, mask=MASK.T)),
            (ValueError, "add_to", lambda: yoke.histogram(a, 4, (0, 1), add_to=np.zeros(5, int))),
            (ValueError, "axis", lambda: yoke.sum(a, 3)),
            (ValueError, "out", lambda: yoke.max(a, 0, np.zeros(3))),
            (ValueError, "initial", lambda: yoke.max(a, where=MASK)),
            (TypeError, "colour", lambda: yoke.min(a, colour=1)),
            (TypeError, "complex", lambda: yoke.sum(da.ones(3, dtype=complex))),
            (ValueError, "progress", lambda: yoke.sum(da.ones(3), progress=True)),
            (ValueError, "observers", lambda: yoke.sum(da.ones(3), observers=[yoke.Stats()])),
        ]:
            with self.subTest(words):
                self.assertRaisesRegex(error, words, call)


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Streams(Case):
    def test_each_pass_reads_each_chunk_once(self):
        a, reads = in_zarr(samples("f4")), np.zeros(SHAPE, int)
        read = zarr.Array.__getitem__

        def counted(array, box):
            reads[box] += 1
            self.assertEqual([side.start % n for side, n in zip(box, CHUNKS, strict=True)], [0] * 3)
            return read(array, box)

        with mock.patch.object(zarr.Array, "__getitem__", counted):
            yoke.histogram(a, 4, (0, 1))
            assert_array_equal(reads, 1)
            yoke.histogram(a, 4)
            assert_array_equal(reads, 3)

    def test_an_error_of_a_block_reaches_the_caller(self):
        a = samples("i2", 500) + 50
        a[250] = -1
        self.assertRaisesRegex(ValueError, "negative", yoke.bincount, in_h5py(a))

    def test_a_call_may_be_made_while_h5py_holds_its_lock(self):
        a, totals = samples("i2"), []
        in_h5py(a).file.visititems(lambda _, dataset: totals.append(yoke.sum(dataset)))
        self.assertEqual(totals, [a.sum()])

    def test_progress_is_shown_only_if_asked_for_and_on_a_terminal(self):
        def shown(screen, a, **options):
            with contextlib.redirect_stderr(screen):
                yoke.histogram(a, **options)
            return screen.getvalue()

        a = in_h5py(samples("f4"))
        text = shown(Terminal(), a, progress=True)
        self.assertEqual(re.findall(r"pass (\d) \[#+\] 18/18 blocks\n", text), ["1", "2"])
        self.assertIn("] 9/18 blocks\r", text)
        self.assertEqual(shown(Terminal(), a), "")
        self.assertEqual(shown(io.StringIO(), a, progress=True), "")
        self.assertEqual(shown(Terminal(), a[...], progress=True), "")

    def test_a_large_array_is_not_loaded_unsaid(self):
        a = samples("u1")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert_array_equal(yoke.pad(in_zarr(a), 1), np.pad(a, 1))
        huge = zarr.create_array({}, shape=(1 << 24, 1 << 24), chunks=(512, 512), dtype="u1")
        for call in lambda x: yoke.pad(x, 1), lambda x: yoke.histogram(x, "auto"), yoke.array:
            self.assertRaisesRegex(MemoryError, "262144.0 GiB", call, huge)
            with mock.patch("yoke._meaning.QUIET_LOAD", a.size - 1):
                self.assertWarnsRegex(RuntimeWarning, "in memory at once", call, in_h5py(a))

    def test_ten_times_the_memory_of_the_process_is_counted_exactly(self):
        program = """
import resource, sys
LIMIT = 384 << 20
resource.setrlimit(resource.RLIMIT_DATA, (LIMIT, LIMIT))
import numpy as np, yoke, zarr
zarr.config.set({"threading.max_workers": 2})
a = zarr.create_array(sys.argv[1], shape=(481, 2048, 2048), chunks=(1, 1024, 2048), dtype="u2")
assert a.nbytes > 10 * LIMIT
page = np.random.default_rng(1).integers(0, 4096, a.shape[1:], "u2")
a[0] = a[241] = a[-1] = page
want = 3 * np.bincount(page.ravel())
want[0] += a.size - 3 * page.size
counts, _ = yoke.histogram(a, 4096, (0, 4096), runtime=yoke.Runtime(threads=2), policy="cpu")
assert (counts == want).all()
try:
    a[...]
except MemoryError:
    print("counted what cannot be loaded")
"""
        folder = self.enter(tempfile.TemporaryDirectory())
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-c", program, folder]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.stdout, "counted what cannot be loaded\n", done.stderr)


class Lazy(Case):
    def test_nothing_is_computed_until_asked_for(self):
        def fail(_):
            raise KeyError("computed")

        a = in_dask(samples("f4")).map_blocks(fail, meta=np.empty((0, 0, 0), "f4"))
        for wrapped in a, xr.DataArray(a):
            for name, call in CALLS.items():
                with self.subTest(name):
                    self.assertRaisesRegex(
                        KeyError, "computed", dask.compute, call(wrapped, in_dask)
                    )

    def test_blocks_are_not_kept_from_one_pass_to_the_next(self):
        made, alive = [], []

        def make(block_id):
            made.append(weakref.ref(block := np.full(10, block_id[0], np.float32)))
            alive.append(sum(each() is not None for each in made))
            return block

        a = da.map_blocks(make, chunks=((10,) * 64,), meta=np.empty(0, np.float32))
        counts, edges = dask.compute(*yoke.histogram(a[::-1].rechunk(20), 4))
        assert_array_equal(counts, [160] * 4)
        assert_array_equal(edges, np.linspace(0, 63, 5))
        self.assertEqual(len(made), 2 * 64)
        self.assertLess(max(alive), 8)

    def test_chunks_may_be_unknown_empty_or_unlike(self):
        a, lazy = samples("i2", 100), da.from_array(samples("i2", 100), ((3, 0, 90, 7),))
        self.assert_same(yoke.min(lazy[lazy > 90]), a[a > 90].min())
        got = yoke.histogram(lazy, 3, (yoke.min(lazy), 50), weights=in_h5py(a), mask=in_dask(a > 0))
        self.assert_same(got, yoke.histogram(a, 3, (a.min(), 50), weights=a, mask=a > 0))

    def test_pad_and_unpad(self):
        a, widths = samples("i2", (5, 1, 4)), ((12, 2), (3, 0), (0, 9))
        for mode in "constant", "edge", "reflect", "symmetric", "wrap":
            padded = yoke.pad(in_dask(a, (2, 1, 3)), widths, mode)
            self.assertIsInstance(padded, da.Array)
            self.assert_same(padded, np.pad(a, widths, mode))
            self.assert_same(yoke.unpad(padded, widths), a)
        fills = {"constant_values": ((1, 2), (3, 4), (5, 6))}
        self.assert_same(yoke.pad(in_dask(a), 2, **fills), np.pad(a, 2, **fills))
        self.assertRaises(OverflowError, yoke.pad, in_dask(a), 1, constant_values=1 << 20)
        self.assertRaisesRegex(ValueError, "pad_width", yoke.unpad, in_dask(a), 1)

    def test_matmul(self):
        self.enter(dask.config.set({"array.chunk-size": 100}))
        for left, right in (
            ((9, 6), (6, 7)),
            ((6,), (6,)),
            ((2, 1, 5, 6), (3, 6, 2)),
            (6, (3, 6, 4)),
        ):
            a, b = samples("i4", left), samples("i2", right)
            self.assert_same(yoke.matmul(da.from_array(a, 4), in_h5py(b)), a @ b)
        self.assertRaisesRegex(ValueError, "shapes", yoke.matmul, da.ones((2, 3)), np.ones(2))

    def test_a_cluster_computes_the_blocks(self):
        self.enter(dask.config.set(scheduler=None))
        cluster = distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=2,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        client = self.enter(distributed.Client(self.enter(cluster)))
        a = samples("f4")
        self.assert_calls_agree(a, lambda x: in_dask(x, (4, 5, 6)))
        self.assert_same(yoke.histogram(xr.DataArray(in_dask(a).persist())), yoke.histogram(a))
        shuffled = in_dask(a).rechunk((7, 2, 6), method="p2p")
        self.assert_same(yoke.histogram(shuffled), yoke.histogram(a))
        self.assertEqual(set(client.run(lambda: "yoke._core" in sys.modules).values()), {True})


class Page(unittest.TestCase):
    def test_the_manuals_examples_run(self):
        text = (ROOT / "docs/blocks.md").read_text("utf-8")
        a, scope = samples("u2"), {}
        with tempfile.TemporaryDirectory() as folder:
            zarr.create_array(folder, data=a, chunks=CHUNKS)
            for code in re.findall(r"^```python\n(.*?)^```", text, re.M | re.S):
                exec(code.replace("stack.zarr", folder), scope)
        assert_array_equal(scope["counts"], np.bincount(a.ravel(), minlength=4096))
        assert_array_equal(scope["brightest"], a.max(0))


if __name__ == "__main__":
    unittest.main()

"""The installed module on a real GPU. It needs PyTorch, CuPy and JAX."""

import mmap
import os

import numpy as np
import test_usual
import yoke
from harness import Case, laid_out_factors, main_on_gpu, random_array, samples_beside
from test_array import repeating, status_of_child


class UsualCallsOnTensors(test_usual.UsualCalls):
    dtypes = "u1", "i2", "f2", "f4", "f8", "i8"

    @staticmethod
    def place(a):
        import torch

        return torch.from_numpy(a).cuda()

    @staticmethod
    def fetch(a):
        return a.cpu().numpy()

    def ways_to_run(self):
        return [{}]


class UsualCallsOnCupyArrays(UsualCallsOnTensors):
    @staticmethod
    def place(a):
        import cupy

        return cupy.asarray(a)

    @staticmethod
    def fetch(a):
        return a.get()


class UsualCallsOnHostArrays(test_usual.UsualCalls):
    def ways_to_run(self):
        return [{"policy": "gpu"}, {"policy": "dynamic"}]


class GpuArrays(Case):
    def setUp(self):
        import torch

        self.torch = torch

    def check_each_function(self, place, fetch, **how):
        image, weights = random_array((700, 900, 3), "u1"), random_array((700, 900, 3), "i2")
        wide = weights.astype("i8")
        got = yoke.histogram(place(image), 50, weights=place(weights), axis=(0, 1), **how)
        self.assertGreater(yoke.last_report().gpu_tasks, 0)
        for channel in range(3):
            want = np.histogram(image[..., channel], got[1], weights=wide[..., channel])[0]
            self.assert_same(got[0][channel], want)
        for mode in "constant", "reflect":
            widths = (3, 4), (1, 23), (0, 0)
            padded = yoke.pad(place(image), widths, mode, **how)
            self.assert_same(fetch(padded), np.pad(image, widths, mode))
        for name in "sum", "min", "max":
            self.assertEqual(getattr(yoke, name)(place(weights), **how), getattr(np, name)(weights))
        self.assert_same(fetch(yoke.compact(place(image), 7, **how)), image[image != 7])
        a = image[..., 0].astype("f8")
        self.assert_same(fetch(yoke.matmul(place(a), place(a.T), **how)), a @ a.T)

    def check_axes_and_strides(self, place, fetch, **how):
        image = np.abs(random_array((300, 2100, 3), "f4") * 20).round()
        views = [np.s_[...], np.s_[5:-9, 3:], np.s_[:, ::2, 1]]
        for dtype, view in [("u1", views[1]), ("f2", views[0]), *[("f4", each) for each in views]]:
            a = image.astype(dtype)[view]
            placed, wide = place(image.astype(dtype))[view], a.astype("f8")
            for axis in None, 0, 1, -1, (0, -1):
                total = yoke.sum(placed, axis, None if dtype == "u1" else "f8", **how)
                np.testing.assert_array_equal(total, wide.sum(axis))
                self.assert_same(np.asarray(yoke.max(placed, axis, **how)), np.asarray(a.max(axis)))
            want = np.histogram(wide, 64, (0, 64))[0]
            self.assert_same(yoke.histogram(placed, 64, (0, 64), **how)[0], want)
            shown = yoke.histogram(placed, 64, (0, 64), mask=placed[0] > 9, **how)[0]
            chosen = wide[np.broadcast_to(a[0] > 9, a.shape)]
            self.assert_same(shown, np.histogram(chosen, 64, (0, 64))[0])
            points = wide[1:].ravel(), wide[:-1].ravel()
            planes = yoke.histogram2d(
                placed[1:], placed[:-1], 9, [(0, 50)] * 2, weights=[placed[1:], placed[:-1]], **how
            )[0]
            for plane, weights in zip(planes, points, strict=True):
                self.assert_same(
                    plane, np.histogram2d(*points, 9, [(0, 50)] * 2, weights=weights)[0]
                )
            got = yoke.percentile(placed, [1, 50.5], **how)
            np.testing.assert_allclose(got, np.percentile(wide, [1, 50.5]))
            padded = yoke.pad(placed, (2, 1), "wrap", **how)
            self.assert_same(fetch(padded), np.pad(a, (2, 1), "wrap"))
            self.assert_same(fetch(yoke.unpad(padded, (2, 1), **how)), a)
            self.assert_same(fetch(yoke.compact(placed, 7, **how)), a[a != 7])
        whole = image.astype("i4").ravel()
        self.assert_same(yoke.bincount(place(whole), **how), np.bincount(whole))
        edges, fills = np.float32([0, 9, 99]), np.float32([1, 2])
        counts = yoke.histogram(place(image), place(edges), **how)[0]
        self.assert_same(counts, np.histogram(image, edges)[0])
        counts = yoke.histogram(place(image), 2, (place(edges)[0], place(edges)[2]), **how)[0]
        self.assert_same(counts, np.histogram(image, 2, (0, 99))[0])
        padded = yoke.pad(place(image), 1, constant_values=place(fills), **how)
        self.assert_same(fetch(padded), np.pad(image, 1, constant_values=fills))

    def test_axes_and_strides_on_both_sides(self):
        self.check_axes_and_strides(np.asarray, np.asarray, policy="dynamic")

    def test_axes_and_strides_of_tensors(self):
        self.check_axes_and_strides(
            lambda a: self.torch.from_numpy(a).cuda(), lambda t: t.cpu().numpy()
        )

    def test_axes_and_strides_of_cupy_arrays(self):
        import cupy

        self.check_axes_and_strides(cupy.asarray, cupy.ndarray.get)

    def test_many_bins_and_narrow_types_of_every_small_size(self):
        import cupy

        for dtype, bins in ("f4", 1000), ("f4", 1_000_003), ("f8", 200_001), ("i4", 70_000):
            ends = -3.5, 69_999
            edges = np.histogram_bin_edges(np.empty(0, dtype), bins, ends)
            a = samples_beside(edges, dtype)
            want = np.histogram(a, edges)[0]
            self.assert_same(yoke.histogram(cupy.asarray(a), bins, ends)[0], want)
            ones = cupy.ones((2, a.size))
            sums = yoke.histogram(cupy.asarray(a), bins, ends, weights=ones)[0]
            self.assert_same(sums, np.array([want, want], float))
        for dtype in "u1", "i2", "i4", "f4", "f8":
            for width in 1, 19, 20, 33, 4099, 70_001:
                a = random_array((7, width + 3), dtype)
                placed, a = cupy.asarray(a)[:, 3:], a[:, 3:]
                self.assert_same(yoke.pad(placed, (3, 2), "wrap").get(), np.pad(a, (3, 2), "wrap"))
                self.assertEqual(yoke.sum(placed), yoke.sum(a))
                for samples in placed, placed.copy():
                    got = yoke.percentile(samples, [0, 37, 100], method="lower")
                    self.assert_same(got, np.percentile(a, [0, 37, 100], method="lower"))

    def test_factors_are_multiplied_where_they_lie(self):
        import cupy

        for a, b in laid_out_factors(cupy.asarray):
            np.testing.assert_array_equal(yoke.matmul(a, b).get(), a.get() @ b.get(), strict=True)
        for a, b in laid_out_factors(np.asarray):
            np.testing.assert_array_equal(yoke.matmul(a, b, policy="gpu"), a @ b, strict=True)

    def test_a_product_that_needs_another_type_is_converted_on_the_gpu(self):
        import cupy

        whole = np.arange(70).reshape(10, 7) % 9
        for place in cupy.asarray, lambda a: self.torch.from_numpy(a).cuda():
            for left, right in ("f2", "f2"), ("u1", "i2"), ("?", "?"), ("i8", "i8"), ("f4", "f8"):
                a, b = whole.astype(left), whole.astype(right)
                product = yoke.matmul(place(a), place(b).T)
                self.assertIs(type(product), type(place(a)))
                self.assert_same(cupy.from_dlpack(product).get(), a @ b.T)

    def test_a_call_after_a_stopped_one_runs_every_task(self):
        large = self.torch.ones(1 << 30, dtype=self.torch.uint8, device="cuda")
        for _ in range(20):
            with self.assertRaises(TimeoutError):
                yoke.histogram(large, 4, (0, 4), weights=large, timeout=5e-4)
            self.assertEqual(yoke.sum(large), 1 << 30)

    def test_jax_arrays_give_jax_arrays(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        a = np.arange(12, dtype="f4").reshape(3, 4)
        for device in jax.devices("gpu")[0], jax.devices("cpu")[0]:
            placed = jax.device_put(a, device)
            for got, want in [
                (yoke.pad(placed, 1), np.pad(a, 1)),
                (yoke.pad(placed, 1, constant_values=(1, 2)), np.pad(a, 1, constant_values=(1, 2))),
                (yoke.compact(placed, 5), a[a != 5]),
                (yoke.matmul(placed, placed.T), a @ a.T),
            ]:
                self.assertEqual(got.devices(), {device})
                self.assert_same(np.asarray(got), want)

    def test_bfloat16_is_read_as_float32_and_moved_as_it_is(self):
        torch = self.torch
        for device in "cpu", "cuda":
            a = torch.arange(-60, 60, device=device).reshape(8, 15).bfloat16().T
            wide = a.float().cpu().numpy()
            self.assertEqual((yoke.sum(a), yoke.max(a)), (-60, 59))
            self.assert_same(yoke.min(a, axis=1), wide.min(1))
            self.assert_same(yoke.histogram(a, 7)[0], np.histogram(wide, 7)[0])
            padded = yoke.pad(a, 2, constant_values=0.3)
            self.assertTrue(padded.equal(torch.nn.functional.pad(a, [2] * 4, value=0.3)))
            self.assertTrue(yoke.compact(a, 5).equal(a[a != 5]))

    def test_a_masked_bfloat16_array_is_padded_with_its_mask(self):
        import ml_dtypes

        a = np.ma.array(np.arange(4).astype(ml_dtypes.bfloat16), mask=[0, 1, 0, 0])
        padded = yoke.pad(a, 1, "edge")
        self.assertEqual(padded.data.astype(float).tolist(), [0, 0, 1, 2, 3, 3])
        self.assertEqual(yoke.unpad(padded, 1).mask.tolist(), a.mask.tolist())

    def test_numpy_arrays_on_both_sides(self):
        self.check_each_function(np.asarray, np.asarray, policy="dynamic")

    def test_kept_arrays(self):
        self.check_each_function(yoke.array, np.asarray, policy="gpu")

    def test_tensors_on_the_gpu_give_tensors(self):
        self.check_each_function(
            lambda a: self.torch.from_numpy(a).cuda(), lambda t: t.cpu().numpy()
        )

    def test_a_call_comes_after_the_work_in_the_producers_stream(self):
        torch = self.torch
        tensor = torch.zeros(1 << 20, dtype=torch.int32, device="cuda")
        yoke.sum(tensor)
        for stream in torch.cuda.Stream(), torch.cuda.default_stream():
            for value in range(1, 4):
                with torch.cuda.stream(stream):
                    torch.cuda._sleep(200_000_000)
                    tensor.fill_(value)
                    self.assertEqual(yoke.sum(tensor), value << 20)

    def test_a_tensor_on_the_host_is_host_memory(self):
        tensor = self.torch.arange(100)
        self.assertEqual([yoke.sum(tensor), yoke.sum(tensor.pin_memory())], [4950, 4950])

    def test_a_negative_bit_is_honoured_in_an_input_and_refused_in_out(self):
        for device in "cpu", "cuda":
            negated = self.torch.tensor([1j, 2j], device=device).conj().imag
            self.assertTrue(negated.is_neg())
            self.assertEqual((yoke.sum(negated), yoke.max(negated[:1])), (-3, -1))
            self.assertRaisesRegex(TypeError, "out cannot", yoke.pad, negated, 0, out=negated)

    def test_a_tensor_is_written_as_out(self):
        out = self.torch.ones(4, device="cuda")
        self.assertIs(yoke.pad(self.torch.ones(2, device="cuda"), 1, out=out), out)
        self.assertEqual(out.tolist(), [0, 1, 1, 0])

    def test_true_is_one_whatever_its_byte(self):
        cells = np.tile(np.uint8([0, 255, 1, 2]), 1000)
        flags = self.torch.from_numpy(cells).cuda().view(self.torch.bool)
        self.assertEqual(yoke.sum(flags), 3000)
        self.assertEqual(yoke.histogram(flags, 2, (0, 1))[0].tolist(), [1000, 3000])
        self.assertEqual(len(yoke.compact(flags, True)), 1000)

    def test_host_memory_that_is_partly_registered(self):
        cuda, size = self.torch.cuda.cudart(), 16 << 20
        self.torch.cuda.init()
        a = np.frombuffer(mmap.mmap(-1, size), "u1").reshape(4096, -1)
        a[...] = random_array(a.shape, "u1")
        want, inner = np.pad(a, 3), a[3:-3, 3:-3].copy()
        for quarter in 0, 1, 3:
            start = a.ctypes.data + quarter * size // 4
            self.assertEqual(int(cuda.cudaHostRegister(start, size // 4, 0)), 0)
            try:
                for policy in "auto", "gpu", "dynamic":
                    self.assert_same(yoke.pad(a, 3, policy=policy), want)
                    self.assertEqual(yoke.sum(a, policy=policy), want.sum())
                    self.assert_same(yoke.pad(inner, 3, out=a, policy=policy), np.pad(inner, 3))
                    a[...] = want[3:-3, 3:-3]
            finally:
                self.assertEqual(int(cuda.cudaHostUnregister(start)), 0)

    def test_a_write_beside_another_threads_calls_leaves_nothing_stale(self):
        kept = yoke.array(np.zeros(1 << 24, "i4"))
        for policy in "gpu", "auto":
            with repeating(
                lambda policy=policy: yoke.sum(kept, policy=policy) / kept.size
            ) as means:
                for value in range(8):
                    kept[...] = np.full(kept.size, value, "i8")
                    self.assertEqual(yoke.sum(kept, policy="gpu"), value * kept.size)
            self.assertLessEqual(set(means), set(range(8)))

    def test_a_forked_child_has_what_only_the_gpu_had_and_can_write(self):
        ones = yoke.array(np.ones((512, 512), "i4"))
        product = yoke.matmul(ones, ones, policy="gpu")

        def write():
            product[0] = 0
            self.assertEqual(yoke.sum(product), 511 * 512 * 512)

        with repeating(lambda: yoke.sum(product, policy="gpu")) as sums:
            self.assertEqual(status_of_child(write), 0)
        self.assertEqual(set(sums), {512**3})


if __name__ == "__main__":
    main_on_gpu()

"""The installed module on a real GPU. It needs PyTorch."""

import mmap

import numpy as np
import yoke
from harness import Case, main_on_gpu, random_array
from test_array import repeating, status_of_child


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

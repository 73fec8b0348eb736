"""The installed module on a real GPU. It needs PyTorch."""

import numpy as np
import yoke
from harness import Case, main_on_gpu, random_array


class GpuArrays(Case):
    def setUp(self):
        import torch

        self.torch = torch

    def check_each_function(self, place, fetch, **how):
        image, weights = random_array((700, 900, 3), "u1"), random_array((700, 900, 3), "i2")
        got = yoke.histogram(place(image), 50, weights=place(weights), axis=(0, 1), **how)
        self.assertGreater(yoke.last_report().gpu_tasks, 0)
        for channel in range(3):
            want = np.histogram(image[..., channel], got[1], weights=weights[..., channel])[0]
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


if __name__ == "__main__":
    main_on_gpu()

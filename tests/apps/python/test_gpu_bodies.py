"""Bodies in Python on a real GPU. It needs PyTorch and CuPy."""

from unittest import mock

import numpy as np
import test_bodies
import test_body_properties
import yoke
from bodies import copy, step, stepped
from harness import Case, main_on_gpu, random_array
from yoke._body import kernel

REAL = (("devices", [0]),)


class Results(test_bodies.Results):
    devices = REAL


class Faults(test_bodies.Faults):
    devices = REAL


class Chains(test_bodies.Chains):
    devices = REAL


class RandomBodies(test_body_properties.RandomBodies):
    devices = REAL
    bodies = 20


class OnlyOnAGpu(Case):
    def test_tensors_are_read_and_written_where_they_are(self):
        import cupy
        import torch

        a = random_array((300, 200), "f8")
        source = yoke.read(torch.from_numpy(a).cuda(), halo=1, periodic=True)
        for b in torch.zeros(a.shape, dtype=torch.float64, device="cuda"), cupy.zeros(a.shape):
            yoke.for_each(step, a.shape, source, yoke.write(b), 0.3)
            self.assert_same(cupy.asnumpy(cupy.from_dlpack(b)), stepped(a, 0.3))
            self.assertEqual((yoke.last_report().cpu_tasks, yoke.last_report().from_gpu), (0, 0))
            with self.assertRaisesRegex(ValueError, "b must be contiguous"):
                yoke.for_each(copy, 300, yoke.read(a[:, 0]), yoke.write(b[:, 0]))
        on_host = np.zeros_like(a)
        yoke.for_each(step, a.shape, source, yoke.write(on_host), 0.3)
        self.assert_same(on_host, stepped(a, 0.3))
        self.assert_same(torch.from_dlpack(yoke.array(a)).numpy(), a)

    def test_with_no_compiler_it_says_why_the_gpu_is_idle(self):
        none = kernel.GpuCompiler("", "NVRTC is not available")
        with mock.patch.object(kernel, "gpu_compiler", lambda: none):
            with self.assertWarnsRegex(RuntimeWarning, "GPU is idle.*NVRTC") as caught:
                self.assertEqual(yoke.transform_reduce(lambda i: i + 5, 9000), 40540500)
            self.assertEqual(caught.filename, __file__)
            with self.assertWarns(RuntimeWarning), self.assertRaisesRegex(ValueError, "NVRTC"):
                yoke.transform_reduce(lambda i: i + 5, 9000, policy="gpu")


if __name__ == "__main__":
    main_on_gpu()

"""What the tests of bodies in Python share. Importing it gives the process an empty cache."""

import os
import tempfile

import numpy as np
import yoke
from harness import Case

CACHE = tempfile.TemporaryDirectory()
os.environ["YOKE_CACHE_DIR"] = CACHE.name


class OnEachSide(Case):
    """test_gpu_bodies.py runs the same tests with a real GPU."""

    devices = (("emulated_gpus", 1),)

    @classmethod
    def make_runtime(cls, **more):
        return yoke.Runtime(threads=3, **dict(cls.devices), **more)

    @classmethod
    def setUpClass(cls):
        cls.runtime = cls.make_runtime()

    def sides(self):
        ways = {"policy": "cpu"}, {"policy": "gpu"}, {"alpha": 0.5}
        return [{"runtime": self.runtime, **how} for how in ways]

    def kept(self, values):
        return yoke.array(values, runtime=self.runtime)


def step(y, x, a, b, rate):
    b[y, x] = a[y, x] + rate * (a[y - 1, x] + a[y + 1, x] - 2 * a[y, x])


def stepped(a, rate):
    """`step` of an array of float64, whose rows go round."""
    return a + rate * (np.roll(a, 1, 0) + np.roll(a, -1, 0) - 2 * a)


def tap(a, y, x):
    return a[min(max(y, 0), len(a) - 1), min(max(x, 0), a.shape[1] - 1)]


def filter_5_by_5(y, x, a, weights, b):
    total = np.float32(0)
    for dy in range(-2, 3):
        for dx in range(-2, 3):
            total += weights[dy + 2, dx + 2] * a[y + dy, x + dx]
    b[y, x] = total


def filtered(a, weights):
    rows, cols = a.shape[0] - 4, a.shape[1] - 4
    total = np.zeros((rows, cols), "f4")
    for dy, dx in np.ndindex(5, 5):
        total += weights[dy, dx] * a[dy : dy + rows, dx : dx + cols]
    return np.pad(total, 2)


def copy(i, a, b):
    b[i] = a[i]


def element(i, a):
    return a[i]

"""The Python of README.md and docs/python.md: python examples.py LINES_PLUGIN"""

import json
import pickle
import sys

import numpy as np
import yoke
from numpy.testing import assert_equal

image = np.random.default_rng(1).integers(0, 256, (300, 400, 3), np.uint8)

counts, edges = yoke.histogram(image, bins=256, range=(0, 256))
padded = yoke.pad(image, 8, mode="reflect")

assert_equal((counts, edges), np.histogram(image, 256, (0, 256)))
assert_equal(padded, np.pad(image, 8, "reflect"))

counts, edges = yoke.histogram(image, bins=256, range=(0, 256), axis=(0, 1))  # one for each channel
padded = yoke.pad(image, ((0, 0), (1, 23), (0, 0)), mode="edge")
kept = yoke.array(image)  # It stays on the GPU between calls.
brightest = yoke.max(kept)

assert_equal(counts, [np.bincount(channel.ravel()) for channel in image.T])
assert_equal(padded, np.pad(image, ((0, 0), (1, 23), (0, 0)), "edge"))
assert_equal(brightest, image.max())

runtime = yoke.Runtime(threads=2, emulated_gpus=1)
stats, trace = yoke.Stats(), yoke.Trace()
yoke.sum(image, runtime=runtime, alpha=0.5, observers=[stats, trace])
print(yoke.last_report().gpu_tasks, stats.dumps()[-1]["yoke.tasks::gpu"])

assert yoke.last_report().gpu_tasks == stats.dumps()[-1]["yoke.tasks::gpu"] > 0
assert "Begin Simulation Statistics" in stats.text()
assert json.loads(trace.json())["traceEvents"]

# What the tables of docs/python.md promise.
grey = image[..., 0].astype(np.float64)
assert_equal(yoke.histogram(grey, 4, mask=grey > 9), np.histogram(grey[grey > 9], 4))
assert_equal(yoke.histogram(grey, 4, weights=grey), np.histogram(grey, 4, weights=grey))
assert_equal(yoke.pad(grey, 1, out=np.empty((302, 402))), np.pad(grey, 1))
assert_equal(yoke.compact(image, drop=7), image[image != 7])
assert_equal(yoke.matmul(grey, grey.T), grey @ grey.T)
assert_equal(yoke.min(np.ma.masked_less(image, 9)), 9)
assert_equal(yoke.load_plugin(sys.argv[1])["lines"](image)["lines"], (image == 10).sum())

kept[0, 0] = image[0, 0] = 1, 2, 3
assert_equal(np.asarray(kept[0]), image[0])
assert_equal(np.asarray(pickle.loads(pickle.dumps(kept))), image)
assert isinstance(yoke.pad(kept, 1), yoke.Array)

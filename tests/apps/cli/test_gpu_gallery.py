"""Chai's other eleven benchmarks on a real GPU."""

import test_chai_gallery
from harness import main_on_gpu


class GpuResults(test_chai_gallery.Results):
    with_gpu = True
    device = ()


if __name__ == "__main__":
    main_on_gpu()

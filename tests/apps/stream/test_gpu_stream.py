"""Streams, and two feeders, on a real GPU."""

import test_devices
import test_stream
from harness import main_on_gpu
from samples import mixed_files


class GpuSameBytes(test_stream.SameBytes):
    with_gpu = True
    setting = ("--policy", "dynamic")

    def report(self, *args, status=0):
        report = super().report(*args, status=status)
        self.assertGreater(report["tasks"]["gpu"], 0)
        return report

    def test_a_classic_kernel(self):
        files, _ = mixed_files()
        self.report("reduce", *files, "--op", "sum", "--strategy", "atomic", "--stream", "--verify")


class GpuTwice(test_devices.SeveralDevices):
    with_gpu = True
    devices = ("0", "0")


if __name__ == "__main__":
    main_on_gpu()

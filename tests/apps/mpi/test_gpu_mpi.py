"""Two ranks on a real GPU."""

from harness import main_on_gpu
from samples import uneven_floats
from test_mpi import MpiCase


class GpuRanks(MpiCase):
    with_gpu = True

    def test_two_ranks_each_use_both_sides(self):
        name = self.save(uneven_floats(8_000_001))
        flags = "--policy", "dynamic", "--shard-size", 2**18, "--warmup", 1, "--verify"
        for job in [("reduce", name, "--op", "sum"), ("hist", name)]:
            for rank in self.agrees(2, job, *flags)["ranks"]:
                self.assertNotIn(rank["device"], ["none", "emulated"])
                self.assertGreater(min(rank["tasks"].values()), 0, rank)


if __name__ == "__main__":
    main_on_gpu()

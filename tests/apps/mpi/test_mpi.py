"""yoke-mpi on one machine, through Open MPI's mpirun."""

import json
import os
import signal
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import EMULATED, LINES, THRESHOLD, YOKE, Case, random_array, read_dumps
from samples import mixed_files, write_stack, zeros_file

YOKE_MPI = YOKE.with_name("yoke-mpi")
SHARED_MEMORY = ("--mca", "btl", "self,vader", "--mca", "btl_vader_single_copy_mechanism", "none")
LOOPBACK = ("--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo")
FIRSTS = ("--plugin", LINES.with_name("liborder_plugin.so"), "firsts")
SMALL_SHARDS = ("--shard-size", 20000)


class MpiCase(Case):
    def launch_line(self, *ranks, launcher=SHARED_MEMORY, wrapper=()):
        """Each of `ranks` is the arguments of one."""
        line = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--quiet", *launcher]
        line += ["--mca", "pml", "ob1", "--mca", "oob_tcp_if_include", "lo"]
        line += ["--mca", "plm", "isolated", "--mca", "odls_base_sigkill_timeout", 0]
        for args in ranks:
            line += ["-n", 1, *wrapper, YOKE_MPI, *args, ":"]
        return [str(word) for word in line[:-1]]

    def mpirun(self, *ranks, status=0, **options):
        run = subprocess.run(
            self.launch_line(*ranks, **options),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=self.environment(),
            timeout=120,
            check=False,
        )
        self.assertEqual(run.returncode, status, (ranks, run.stdout, run.stderr))
        return run

    def spread(self, count, *args, **options):
        return json.loads(self.mpirun(*[(*args, "--json")] * count, **options).stdout)

    def agrees(self, count, job, *flags, **options):
        """The report of `count` ranks, once it is known to have a single process's result."""
        single = self.report(*job, "--policy", "cpu", "-o", "single.npy")
        report = self.spread(count, *job, *flags, "-o", "spread.npy", **options)
        self.assertEqual(Path("spread.npy").read_bytes(), Path("single.npy").read_bytes())
        for result in [report["result"], single["result"]]:
            result.pop("extent_seconds", None)
        self.assertEqual(report["result"], single["result"])
        self.assertEqual(len(report["ranks"]), count)
        self.assertEqual(sum(rank["bytes"] for rank in report["ranks"]), single["bytes"])
        return report


class Results(MpiCase):
    def test_one_two_and_four_ranks_give_the_bytes_of_one_process(self):
        files, _ = mixed_files()
        for count, launcher in [(1, SHARED_MEMORY), (2, SHARED_MEMORY), (4, LOOPBACK)]:
            for job in [("reduce", *files, "--op", "sum"), ("hist", *files, "--bins", 99)]:
                self.agrees(count, job, *SMALL_SHARDS, "--verify", launcher=launcher)

    def test_narrow_samples_and_those_outside_the_range(self):
        stack = write_stack("in.tif", random_array((9, 300, 301), "u2") >> 3)
        self.agrees(2, ("hist", stack, "--bins", "each"), *SMALL_SHARDS, *EMULATED)
        floats = self.save(np.append(random_array(200_000, "f4"), np.float32("nan")))
        self.agrees(2, ("hist", floats, "--range", -1, 1), *SMALL_SHARDS)

    def test_groups_weights_masks_and_percentiles(self):
        stack = write_stack("in.tif", random_array((9, 100, 301), "u2") >> 3)
        weights = self.save(random_array((9, 100, 301), "u1"), "weights.npy")
        mask = self.save(random_array((100, 301), "i4") > 0, "mask.npy")
        job = "hist", stack, "--weights", weights, "--mask", mask, "--percentiles", "1,50"
        for per in ["page", "column"]:
            self.agrees(3, (*job, "--per", per, "--stream"), *SMALL_SHARDS, "--verify")

    def test_a_plugin_runs_as_a_built_in_command_does(self):
        Path("in.txt").write_text("some words\n" * 50_000)
        job = "--plugin", LINES, "lines", "in.txt", "in.txt", "--format", "raw", "--dtype", "u8"
        report = self.spread(3, *job, *SMALL_SHARDS, *EMULATED, "--verify")
        self.assertEqual(report["result"], {"lines": 100_000})

    def test_partial_results_are_merged_in_the_order_of_the_input(self):
        name = self.save(np.arange(100_000, dtype="u8"))
        result = self.spread(5, *FIRSTS, name, "--shard-size", 2048, "--verify", "--reps", 2)[
            "result"
        ]
        firsts = list(range(0, 100_000, 2048))
        self.assertEqual(result, {"run": firsts, "before": firsts})

    def test_an_error_spells_out_the_control_characters_of_a_name(self):
        run = self.mpirun(*[("hist", "a\x1b[2J\nb")] * 2, status=2)
        self.assertIn(r"a\x1b[2J\x0ab", run.stderr)

    def test_more_ranks_than_shards(self):
        self.agrees(4, ("hist", self.save(np.zeros(0, "f4"))))
        self.agrees(2, ("reduce", self.save(np.array([3, -7])), "--op", "min"))

    def test_stats_for_each_rank_and_in_total(self):
        values = random_array(4_000_000, "u1")
        job = "reduce", self.save(values), "--op", "sum"
        outputs = "--stats", "stats.txt", "--warmup", 1, "--reps", 2
        report = self.agrees(2, job, *SMALL_SHARDS, *EMULATED, *outputs)
        dumps = read_dumps("stats.txt")
        self.assertEqual(len(dumps), 2)
        for dump in dumps:
            self.assertEqual(dump["yoke.bytes::total"], values.nbytes)
            self.assertEqual(dump["yoke.tasks::total"], report["tasks"]["total"])
            self.assertEqual((dump["yoke.roi.complete"], dump["yoke.roi.emulated"]), (1, 1))
            self.assertEqual(dump["yoke.rank0.shards"] + dump["yoke.rank1.shards"], 123)
            for name in ["tasks::cpu", "tasks::gpu", "bytes::total"]:
                both = dump[f"yoke.rank0.{name}"] + dump[f"yoke.rank1.{name}"]
                self.assertEqual(dump[f"yoke.{name}"], both)

    def test_a_slow_rank_takes_fewer_shards_even_if_it_holds_the_counter(self):
        job = "hist", *zeros_file("in.raw", 2**26), "--range", 0, 1, "--shard-size", 2**20, "--json"
        slow = *job, "--device", "emulated", "--policy", "gpu", "--task-size", 1
        for place, ranks in enumerate([(slow, job), (job, slow)]):
            shards = [rank["shards"] for rank in json.loads(self.mpirun(*ranks).stdout)["ranks"]]
            self.assertEqual(sum(shards), 64)
            self.assertLess(shards[place], 16)

    def test_ranks_divide_the_cores_unless_the_user_binds_them(self):
        cores = len(os.sched_getaffinity(0))
        job = "hist", *zeros_file("in.raw", 2**27), "--range", 0, 1, "--device", "none"
        self.assertEqual(self.spread(1, *job)["cpu_workers"], cores)
        as_version_5 = (
            "env",
            f"OMPI_COMMAND={YOKE_MPI}",
            "taskset",
            "-c",
            min(os.sched_getaffinity(0)),
        )
        self.assertEqual(self.spread(1, *job, wrapper=as_version_5)["cpu_workers"], cores)
        workers = [rank["cpu_workers"] for rank in self.spread(2, *job)["ranks"]]
        self.assertLessEqual(max(workers), (cores + 1) // 2)
        for choice in [("--bind-to", "hwthread"), ("--map-by", "hwthread"), ("--cpu-set", 0)]:
            bound = *SHARED_MEMORY, "--use-hwthread-cpus", *choice
            self.assertEqual(self.spread(1, *job, launcher=bound)["cpu_workers"], 1, choice)

    def test_only_the_root_speaks(self):
        text = self.mpirun(*[("reduce", self.save(np.arange(5)), "--op", "sum")] * 2).stdout
        self.assertRegex(
            text, r"\Areduce of in.npy.*\n\nsum = 10\n(.*\n)*rank +shards.*\n.+\n.+\n\Z"
        )
        self.assertEqual(self.mpirun(*[("hist", "-h")] * 2).stdout.count("--shard-size"), 1)


class Failures(MpiCase):
    outputs = ("-o", "out.npy", "--stats", "stats.txt")

    def ends(self, cause, *ranks, status=2):
        """One message, and the old files as they were."""
        Path("out.npy").write_text("old")
        before = sorted(Path().iterdir())
        run = self.mpirun(*[(*args, *self.outputs) for args in ranks], status=status)
        self.assertRegex(run.stderr, rf"(?m)^yoke: {cause}")
        self.assertEqual((run.stdout, run.stderr.count("yoke: ")), ("", 1))
        self.assertEqual((sorted(Path().iterdir()), Path("out.npy").read_text()), (before, "old"))

    def test_bad_usage_is_told_once(self):
        self.ends("yoke-mpi has no --trace", *[("hist", "in.npy", "--trace", "t.json")] * 2)
        self.ends("yoke-mpi needs at least one FILE", ("hist",))
        self.ends("yoke-mpi cannot run pad", ("pad", "in.npy"))
        self.ends("yoke-mpi cannot run threshold", ("--plugin", THRESHOLD, "threshold", "in.npy"))
        self.ends("hist --split output needs all", ("hist", "in.npy", "--split", "output"))
        nan = "hist", self.save(np.array([1, np.nan]))
        self.ends("the range .* give a range", nan, nan)

    def test_a_rank_that_has_another_input_or_job(self):
        job = "hist", self.save(np.zeros(5))
        self.ends("rank 1 on .*: absent.npy: cannot open", job, ("hist", "absent.npy"))
        self.ends("rank 1 on .*differs", job, ("hist", self.save(np.zeros(6), "other.npy")))
        self.ends("rank 1 on .*another job", job, (*job, "--bins", 3))
        self.ends("rank 1 on .*only some", job, (*job, "--help"))

    def test_a_rank_that_fails_before_a_pass_stops_the_others(self):
        for rank in [0, 2]:
            job = *FIRSTS, self.save(np.arange(9, dtype="u8")), "--fail-on", rank
            self.ends(f"rank {rank} on .*: unlucky", job, job, job, status=1)

    def test_a_rank_that_fails_part_way_stops_the_others(self):
        job = "hist", *zeros_file("huge.raw", 2**40), "--range", 0, 1, "--shard-size", 2**22
        hasty = *job, "--timeout", 0.1
        self.ends("rank 0 on .*timeout", hasty, job, job, status=1)
        self.ends("rank 2 on .*timeout", job, job, hasty, status=1)

    def test_a_rank_that_is_killed(self):
        job = "hist", *zeros_file("huge.raw", 2**40), "--range", 0, 1, *self.outputs
        line = self.launch_line(job, (*job, *EMULATED, "-v"))
        last = line.index(str(YOKE_MPI), line.index(":"))
        line[last:last] = ["sh", "-c", 'echo $$ > pid; exec "$0" "$@"']
        with subprocess.Popen(
            line, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, env=self.environment()
        ) as launcher:
            try:
                while b"debug" not in launcher.stderr.readline():
                    self.assertIsNone(launcher.poll())
                os.kill(int(Path("pid").read_text()), signal.SIGKILL)
                launcher.communicate(timeout=60)
            finally:
                launcher.terminate()
        self.assertEqual(launcher.returncode, 128 + signal.SIGKILL)
        self.assertEqual(sorted(Path().iterdir()), [Path("huge.raw"), Path("pid")])


if __name__ == "__main__":
    unittest.main()
